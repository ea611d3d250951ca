"""Names that dlt's duck_case convention and DuckDB can both hold."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

_LONGEST_TABLE_NAME = 150  # bytes


def plain_name(name: str) -> str:
    """What is left to compare without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold() or name


def column_names(names: Iterable[str]) -> list[str]:
    """Each name as nearly as it can be kept. One that clashes with another gets its position."""
    kept = [_tidy(name, r'[\s"*_]+') or "column" for name in names]
    uses = Counter(name.casefold() for name in kept)
    return [
        name if uses[name.casefold()] == 1 else f"{name}__{position}"
        for position, name in enumerate(kept, start=1)
    ]


def table_name(path: str | Path) -> str:
    """The file's name, without what dlt cannot put in a file name or a statement of its own."""
    name = _tidy(Path(path).stem, r"""[\s\x00-\x1f\x7f"'*_.;:?<>|\\]+""")
    return name.encode()[:_LONGEST_TABLE_NAME].decode(errors="ignore").strip("_") or "table"


def _tidy(name: str, unwanted: str) -> str:
    return re.sub(unwanted, "_", unicodedata.normalize("NFC", name)).strip("_")
