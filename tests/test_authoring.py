import shutil
import subprocess
import sys

import nbformat

from dlt_course.notebooks import find_lessons, read
from helpers.paths import COURSE
from support import output_text


def test_refreshing_rewrites_a_lesson_only_if_it_shows_something_new(tmp_path):
    path = shutil.copy(find_lessons(["00"])[0], tmp_path / "lesson.ipynb")
    refresh = [sys.executable, COURSE / "scripts" / "refresh_outputs.py", path]
    subprocess.run([*refresh, "--force"], check=True)  # pictures differ between systems
    before = path.read_bytes()
    subprocess.run(refresh, check=True)
    assert path.read_bytes() == before

    lesson = read(path)
    lesson.cells.append(nbformat.v4.new_code_cell("len(orders)"))
    nbformat.write(lesson, path)
    subprocess.run(refresh, check=True)
    assert output_text(read(path).cells[-1]) == "4\n"
