"""The checks of lesson 11. Each is named after the answer that it judges."""

import os
from typing import Any

from helpers import trial_pipeline


def ambiguous(answer: Any) -> None:
    """One telling value settles a column, and conventions that agree need no choice."""
    assert set(answer) <= set("abcdef"), "Give a set of letters from a to f."
    assert "a" not in answer, "Look at a again: is there a thirteenth month?"
    assert "c" not in answer, "Both formats fit c, but do they give different dates?"
    assert "e" not in answer, "Look at e again: nobody writes 125 as 0,125."
    assert "f" not in answer, "Look at f again: can a number have two decimal marks?"
    assert len(set(answer)) == 2, "One is missing. Read each column both ways, and compare."


def without_footer(answer: Any) -> None:
    """The footer is no longer a nuisance: it proves that the file is whole."""

    def kept(rows):
        try:
            return list(answer(read_text(save("checks/pay.csv", "who,n\n" + rows)))["who"])
        except ValueError:
            return "refused"

    whole = kept("Ada,5\nBo,7\nTOTAL,2\n")
    assert whole != "refused", "A whole file was refused. The count is text, and omits the footer."
    assert whole == ["Ada", "Bo"], "Return the data rows, without the footer."
    assert kept("Ada,5\nTOTAL,2\n") == "refused", "A row is missing. Compare with the count."
    assert kept("Ada,5\nBo,1\n") == "refused", "A file with no TOTAL row was accepted."
    assert kept("TOTAL,5\nBo,7\nTOTAL,2\n") == ["TOTAL", "Bo"], "Only the last row is the footer."


def load_badges(answer: Any) -> None:
    """Text stays as it was typed, unchanged files are skipped, and merge takes the corrections."""
    trial = trial_pipeline()
    folder = f"checks/{trial.pipeline_name}_files"
    for name, row in [("a", "007,NA"), ("b", "012,SE")]:
        os.utime(save(f"{folder}/{name}.csv", f"badge,country\n{row}\n"), (1.6e9, 1.6e9))
    try:
        answer(trial, folder)
    except Exception as error:
        on_files = "Primary key column" in str(error)
        assert not on_files, "run() gave the key to the list of files too. Use rows.apply_hints()."
        raise
    save(f"{folder}/b.csv", "badge,country\n012,NO\n")
    answer(trial, folder)
    read = trial.last_trace.last_normalize_info.row_counts.get("badges")
    got = trial.dataset().table("badges").df()
    assert set(got["badge"]) <= {"007", "012"}, "The zeros are gone. Read every value as text."
    assert got["badge"].is_unique, "The corrected badge is there twice. Merge on a primary key."
    assert len(got) == 2, "The unchanged file's badge is gone. Use merge, not replace."
    assert got["country"].notna().all(), "NA became a null. pandas has a separate switch for that."
    assert set(got["country"]) == {"NA", "NO"}, "The correction did not arrive."
    assert read == 1, "The unchanged file was read again. Keep the incremental argument."
