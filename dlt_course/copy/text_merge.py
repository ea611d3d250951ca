"""Combining two sets of edits to one text file."""

from difflib import SequenceMatcher
from itertools import pairwise

Edit = tuple[int, int, tuple[bytes, ...]]  # the lines from, to, and what replaces them


def _edits(base: list[bytes], changed: list[bytes]) -> set[Edit]:
    steps = SequenceMatcher(None, base, changed).get_opcodes()
    return {(a, b, tuple(changed[c:d])) for kind, a, b, c, d in steps if kind != "equal"}


def merged(base: bytes, theirs: bytes, ours: bytes) -> bytes | None:
    """The text with both sides' edits, or None if any two of them overlap or touch."""
    lines, *sides = (text.replace(b"\r\n", b"\n").splitlines(True) for text in (base, theirs, ours))
    edits = sorted(_edits(lines, sides[0]) | _edits(lines, sides[1]))
    if any(later[0] <= earlier[1] for earlier, later in pairwise(edits)):
        return None
    for start, end, replacement in reversed(edits):
        lines[start:end] = replacement
    return b"".join(lines)
