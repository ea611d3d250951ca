"""Where the course is installed, and where the learner's own files are."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = not (_PACKAGE / "course").is_dir()
COURSE = _PACKAGE.parent if IN_CHECKOUT else _PACKAGE / "course"
NOTEBOOKS = COURSE / "notebooks"
IMAGES = COURSE / "images"


@cache
def opened_in() -> Path:
    """The kernel's folder before any lesson moved it."""
    return Path.cwd()


def users_path(path: str | Path) -> Path:
    """A path as the learner meant it: relative to the notebook, not to the work folder."""
    beside = opened_in() / Path(path).expanduser()
    # JupyterLab's Copy Path starts one folder up, at the top of the learner's copy.
    above = opened_in().parent / path
    return (above if above.is_file() and not beside.exists() else beside).resolve()
