"""The checks of lesson 11. Each is named after the answer that it judges."""

import os
from collections.abc import Callable
from pathlib import Path

import dlt

from helpers import trial_pipeline
from helpers.errors import causes

Job = Callable[[dlt.Pipeline, str], object]


def _rows(trial: dlt.Pipeline, table: str, *columns: str) -> list[tuple]:
    assert trial.schema_names and table in trial.dataset().tables, f"Load the table {table}."
    return sorted(trial.dataset().table(table).select(*columns).fetchall(), key=str)


def ambiguous(answer: object) -> None:
    """One telling value settles a column, and readings that agree need no choice."""
    assert isinstance(answer, set | list | tuple | str), "Give a set of letters from a to f."
    letters = {str(letter).lower() for letter in answer}
    assert letters <= set("abcdef"), "Give a set of letters from a to f."
    assert "a" not in letters, "Look at a again: is there a thirteenth month?"
    assert "c" not in letters, "Both formats fit c, but do they give different dates?"
    assert "e" not in letters, "Look at e again: nobody writes 125 as 0,125."
    assert "f" not in letters, "Look at f again: can a number have two decimal marks?"
    assert len(letters) == 2, "At least one is missing. Read each column both ways, and compare."


def load_payments(answer: Job) -> None:
    """The footer proves that the file is whole, and it is checked before anything is loaded."""
    trial = trial_pipeline()
    path = Path(f"{trial.working_dir}.csv")

    def accepts(lines: str) -> bool:
        path.write_text(f"who,amount\n{lines}", encoding="utf-8")
        try:
            answer(trial, str(path))
        except Exception as error:
            if not any(isinstance(cause, ValueError) for cause in causes(error)):
                raise
            return False
        return True

    def payments() -> list[tuple]:
        return _rows(trial, "payments", "who", "amount")

    assert accepts("Ada,5\nBo,7\nTOTAL,2\n"), (
        "A whole file was refused. Its count is text, and leaves out the footer."
    )
    old = payments()
    assert [who for who, _ in old] == ["Ada", "Bo"], "Load every payment, without the footer."
    assert old == [("Ada", "5"), ("Bo", "7")], "Leave the values as text."
    for lines, hint in {
        "Cy,5\nTOTAL,2\n": "A file that lacks a row was accepted. Compare with the count.",
        "Cy,5\nDov,6\nTOTAL,1\n": "A file with a row too many was accepted.",
        "Cy,5\nDov,1\n": "A file with no TOTAL row was accepted.",
    }.items():
        assert not accepts(lines), hint
        assert payments() == old, "A refused file changed the table. Check before you load."
    only_the_last = "Only the last row is the footer: a company can be called TOTAL."
    assert accepts("TOTAL,9\nBo,8\nTOTAL,2\n"), only_the_last
    new = payments()
    assert ("Ada", "5") not in new, "The last file's payments are still there. Use replace."
    assert new == [("Bo", "8"), ("TOTAL", "9")], only_the_last


def load_badges(answer: Job) -> None:
    """Text stays as it was typed, unchanged files are skipped, and merge takes the corrections."""
    trial = trial_pipeline()
    folder = Path(f"{trial.working_dir}_files")
    folder.mkdir()
    for name, lines in {"a.csv": "007,NA\n08,NA\n", "b.csv": "012,SE\n"}.items():
        (folder / name).write_text(f"badge,country\n{lines}", encoding="utf-8")
        os.utime(folder / name, (1.6e9, 1.6e9))
    try:
        answer(trial, str(folder))
    except Exception as error:
        on_files = "Primary key column" in str(error)
        assert not on_files, "run() gave the key to the list of files too. Use rows.apply_hints()."
        raise
    (folder / "b.csv").write_text("badge,country\n012,NO\n", encoding="utf-8")
    answer(trial, str(folder))
    normalized = trial.last_trace and trial.last_trace.last_normalize_info
    read = normalized and normalized.row_counts.get("badges")
    rows = _rows(trial, "badges", "badge", "country")
    got = dict(rows)
    assert set(got) <= {"007", "08", "012"}, "The zeros are gone. Read every value as text."
    assert len(got) == len(rows), "The corrected badge is there twice. Merge on the badge alone."
    assert len(got) == 3, "A badge of the unchanged file is gone. Merge on the badge."
    assert got["007"] == "NA", "NA became a null. pandas has a separate switch for that."
    assert got["012"] == "NO", "The correction did not arrive."
    assert read == 1, "The unchanged file was read again. Keep the incremental argument."
