"""Writing into the learner's copy so that a kill at any moment loses nothing."""

import hashlib
import json
import os
import time
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

DEFAULT_FOLDER = "dlt-course-lessons"
AS_GIVEN = ".as-given"  # the files other than lessons, as the course last gave them


def find_copy(folder: Path | None) -> Path:
    """The folder named, or else the copy that the current folder is in, or else the default."""
    around = [each for each in (Path.cwd(), *Path.cwd().parents) if (each / AS_GIVEN).is_dir()]
    return (folder or next(iter(around), Path(DEFAULT_FOLDER))).expanduser().resolve()


def fingerprint(content: bytes | str) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data.replace(b"\r\n", b"\n").strip()).hexdigest()[:10]


@cache
def first_edition() -> dict[str, Any]:
    """Fingerprints of what version 1 of the copy was given, since it kept no record itself."""
    return json.loads(Path(__file__).with_name("first_edition.json").read_bytes())


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def keep_beside(path: Path, content: bytes) -> Path:
    """Save a file's old content under a dated name. Only a notebook keeps its ending, so that
    tools such as dbt do not pick the old file up."""
    stem, ending = (path.stem, path.suffix) if path.suffix == ".ipynb" else (path.name, "")
    dated = f"{stem}.before-{time.strftime('%Y-%m-%d')}"
    names = (path.with_name(f"{dated}{f'-{n}' if n > 1 else ''}{ending}") for n in count(1))
    kept = next(name for name in names if not name.exists() or name.read_bytes() == content)
    write_whole(kept, content)
    return kept
