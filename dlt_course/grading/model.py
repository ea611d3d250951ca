"""What is handed in, and what it earns."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Work:
    """One learner's lesson or project: a row of the gradebook."""

    learner: Path
    name: str  # of the lesson or project; of the file, if it is neither
    copies: list[Path] = field(default_factory=list)
    problem: str = ""  # why there is nothing to run


@dataclass
class Marks:
    """By exercise or trial: the hint that it got, or "" if it is correct."""

    hints: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    is_attempted: bool = True
    is_graded: bool = True  # False if the fault lies with the instructor's machine

    @property
    def correct(self) -> int:
        return list(self.hints.values()).count("")
