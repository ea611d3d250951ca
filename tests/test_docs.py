import re

import pytest

from dlt_course.notebooks import find_lessons, read
from helpers.paths import COURSE


@pytest.mark.parametrize("path", find_lessons([]), ids=lambda path: path.stem)
def test_the_readme_gives_each_lessons_own_time(path):
    times = r"About (\d+) minutes to read and run, and (\d+) with the exercises"
    minutes = " \\| ".join(re.search(times, read(path).cells[0].source).groups())
    readme = (COURSE / "README.md").read_text(encoding="utf-8")
    assert re.search(rf"notebooks/{path.name}\).*\| {minutes} \|$", readme, re.MULTILINE)
