import runpy
import shutil

from dlt_course.notebooks import find_lessons, lesson_paths, read, tagged
from helpers.paths import COURSE


def test_badges_can_be_written_again_for_a_new_address(tmp_path):
    (tmp_path / "notebooks").mkdir()
    for path in lesson_paths():
        shutil.copy(path, tmp_path / "notebooks")
    shutil.copy(COURSE / "README.md", tmp_path)
    write_badges = runpy.run_path(str(COURSE / "scripts" / "write_badges.py"))["write_badges"]
    write_badges(tmp_path, "earlier/address", "main")
    write_badges(tmp_path, "owner/course", "main")

    readme = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert readme.count("colab-badge.svg") == len(find_lessons([]))
    for path in find_lessons([]):
        assert readme.count(f"github/owner/course/blob/main/notebooks/{path.name}") == 1
    lessons = [read(tmp_path / "notebooks" / path.name) for path in lesson_paths()]
    for lesson in lessons:
        assert '"https://github.com/owner/course@main"' in tagged(lesson, "install")[0].source
    assert lessons[3].cells[0].source.count("[Open in Colab]") == 1
    assert "earlier/address" not in readme + str(lessons)
