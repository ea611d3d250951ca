"""Copy lesson 07's recipe into the cheat sheet: `uv run scripts/cheat_sheet.py`."""

import re

from dlt_course.notebooks import find_lessons, read, tagged
from helpers.paths import COURSE

SHEET = COURSE / "docs" / "cheat-sheet.md"
FENCED = re.compile(r"(?<=```python\n).*?(?=\n```)", re.DOTALL)

if __name__ == "__main__":
    (recipe,) = tagged(read(find_lessons(["07"])[0]), "recipe")
    before, after = FENCED.split(SHEET.read_text(encoding="utf-8"))
    SHEET.write_text(before + recipe.source + after, encoding="utf-8", newline="\n")
