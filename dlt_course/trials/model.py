"""What a project must supply to be tried: its tables, a source and its trials."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

Row = dict[str, Any]
Rows = dict[str, list[Row]]  # by table


class Failed(Exception):
    """A trial's verdict. Each argument is a line of the report."""


@dataclass(frozen=True)
class Table:
    name: str
    key: tuple[str, ...]
    columns: dict[str, str]  # each is cast to this DuckDB type, then compared
    other_name: str | None = None  # accepted in place of `name`


class Source(Protocol):
    """Each trial gets a deep copy of the source, and of its folder, as the first night left it."""

    def attach(self, folder: Path, trial: str) -> AbstractContextManager[dict[str, str]]:
        """Be readable, over HTTP or as files in `folder`. Gives the variables that say where."""

    def rows(self) -> Rows:
        """What the tables should hold now. Later changes must leave the result alone."""

    def end_night(self) -> list[str]:
        """Stop misbehaving, and say what happened during the run."""


@dataclass(frozen=True)
class Trial:
    name: str
    lesson: str  # a notebook's name, without .ipynb
    heading: str
    play: Callable[[Any], None]  # is given a Stage


@dataclass(frozen=True)
class Project:
    dataset: str
    tables: tuple[Table, ...]
    source: Callable[[int], Source]  # from a seed
    trials: tuple[Trial, ...]  # the others all go on from where the first one ends
    sample: Callable[[Path], None] | None = None  # writes data to try by hand, in a new project
    data: str = "invented data"  # as the report labels it
