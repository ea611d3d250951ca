"""A lesson as the learner gets it, and carrying their work from one edition into the next."""

import re
from contextlib import suppress
from difflib import get_close_matches
from secrets import token_hex

from dlt_course.copy.files import fingerprint, first_edition
from dlt_course.copy.settings import carry_settings, statement_prints
from dlt_course.stored import Json, answer_name, has_tag, parse, serialise

RECORD = "dlt_course"  # the key in a copy's metadata that says what the learner was given
LEFT_OVER = "## Your cells from an earlier edition\n\nThe places where they stood have gone."


def blank(original: bytes) -> Json | None:
    """The lesson without outputs, and with a record of its cells."""
    if lesson := parse(original):
        for cell in lesson["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)
        lesson["metadata"][RECORD] = record_of(lesson) | {"edition": fingerprint(serialise(lesson))}
    return lesson


def record_of(lesson: Json) -> Json:
    cells = lesson["cells"]
    settings = "\n".join(cell["source"] for cell in cells if has_tag(cell, "parameters"))
    return {
        "cells": {cell["id"]: fingerprint(cell["source"]) for cell in cells},
        "exercises": {cells[place]["id"]: name for place, name in _answers(cells, {}).items()},
        "settings": statement_prints(settings),
    }


def given_in(copy: Json, name: str) -> Json:
    nothing: Json = {"cells": {}, "exercises": {}, "settings": []}
    return copy["metadata"].get(RECORD) or first_edition()["lessons"].get(name, nothing)


def learners_cells(copy: Json, *records: Json) -> list[int]:
    """The places of the cells that the learner wrote or edited."""
    ours = {fingerprint(""), *(each for record in records for each in record["cells"].values())}
    return [n for n, cell in enumerate(copy["cells"]) if fingerprint(cell["source"]) not in ours]


def _answers(cells: list[Json], by_id: dict[str, str]) -> dict[int, str]:
    """Each answer's place and name: by the cell's id, or else by the check that follows it."""
    names = {
        place: by_id[cell["id"]] for place, cell in enumerate(cells) if cell.get("id") in by_id
    }
    stub = None
    for place, cell in enumerate(cells):
        if has_tag(cell, "exercise"):
            stub = place
        elif has_tag(cell, "check") and stub is not None:
            if answer_name(cell) not in names.values():
                names.setdefault(stub, answer_name(cell))
            stub = None
    return names


class Carrier:
    """Moves a learner's work from their copy of a lesson into a blank new edition of it."""

    def __init__(self, copy: Json, given: Json, lesson: Json) -> None:
        self.old: list[Json] = copy["cells"]
        self.new: list[Json] = lesson["cells"]
        self.given = given
        self.answers = _answers(self.old, given["exercises"])
        self.theirs = learners_cells(copy, given, lesson["metadata"][RECORD])

    def cells(self) -> list[Json]:
        """The new lesson's cells, with the learner's in them and among them."""
        followers: dict[str | None, list[Json]] = {}
        anchor: str | None = self.new[0]["id"]
        for place, cell in enumerate(self.old):
            is_theirs = place in self.theirs
            if is_theirs and not (place in self.answers or self._was_given(cell)):
                followers.setdefault(anchor, []).append(_as_own(cell))
                continue
            twin = self._twin(place, guess=is_theirs or place + 1 in self.theirs)
            anchor = twin["id"] if twin else None
            if twin and has_tag(cell, "check") and has_tag(twin, "check"):
                twin["outputs"] = cell.get("outputs", [])  # the saved verdict
            elif is_theirs and not (twin and self._carry_into(twin, place)):
                kept = _as_own(cell) if place in self.answers else _as_quotation(cell)
                followers.setdefault(anchor, []).append(kept)
        cells = [each for cell in self.new for each in (cell, *followers.get(cell["id"], []))]
        return [*cells, _markdown(LEFT_OVER), *followers[None]] if None in followers else cells

    def _was_given(self, cell: Json) -> bool:
        is_settings = has_tag(cell, "parameters") and not any(
            has_tag(other, "parameters") for other in self.old if other is not cell
        )
        return is_settings or cell.get("id") in self.given["cells"]

    def _twin(self, place: int, guess: bool) -> Json | None:
        """The new cell that stands for an old one. An exercise is matched by its name alone."""
        cell = self.old[place]
        if place in self.answers:
            stubs = {name: self.new[n] for n, name in _answers(self.new, {}).items()}
            return stubs.get(self.answers[place])
        for tag in ("check", "parameters"):
            if has_tag(cell, tag):
                alike = [new for new in self.new if has_tag(new, tag)]
                return next((new for new in alike if answer_name(new) == answer_name(cell)), None)
        was = self.given["cells"].get(cell.get("id"), fingerprint(cell["source"]))
        for new in self.new:
            if new["id"] == cell.get("id") or fingerprint(new["source"]) == was:
                return new
        by_source = {new["source"]: new for new in self.new}
        close = get_close_matches(cell["source"], by_source, 1) if guess else []
        return by_source[close[0]] if close else None

    def _carry_into(self, twin: Json, place: int) -> bool:
        """Put the learner's text in the new cell, unless that would undo a change of the course."""
        cell = self.old[place]
        is_unchanged = self.given["cells"].get(cell.get("id")) == fingerprint(twin["source"])
        if cell["cell_type"] != twin["cell_type"]:
            return False
        if place in self.answers or is_unchanged:
            twin.update({key: cell[key] for key in ("source", "attachments") if key in cell})
            return True
        if has_tag(twin, "parameters"):
            with suppress(SyntaxError):
                given = self.given["settings"]
                twin["source"] = carry_settings(cell["source"], given, twin["source"])
                return True
        return False


def _markdown(source: str) -> Json:
    return {"cell_type": "markdown", "id": token_hex(4), "metadata": {}, "source": source}


def _as_own(cell: Json) -> Json:
    """Without tags, which a copied cell inherits and which would pass it off as the course's."""
    metadata = {key: value for key, value in cell["metadata"].items() if key != "tags"}
    return cell | {"id": token_hex(4), "metadata": metadata}


def _as_quotation(cell: Json) -> Json:
    """An edit to a cell that has since changed. As text, it cannot disturb the new lesson."""
    label = "*Your version of a cell that the course has since changed:*\n\n"
    if cell["cell_type"] == "markdown":
        return _as_own(cell) | {"source": label + cell["source"]}
    fence = "``" + max(re.findall("`+", cell["source"]), default="`")
    return _markdown(f"{label}{fence}python\n{cell['source']}\n{fence}")
