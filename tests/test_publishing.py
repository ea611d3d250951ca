import runpy
import shutil
import subprocess
import sys
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup

from dlt_course.notebooks import lesson_paths, read, tagged
from helpers.paths import COURSE


def test_the_site_is_searchable_whole_and_self_contained(tmp_path):
    subprocess.run([sys.executable, COURSE / "scripts" / "build_site.py", tmp_path], check=True)
    assert "numfound" in (tmp_path / "searchindex.js").read_text(encoding="utf-8")

    pages = {
        path: BeautifulSoup(path.read_bytes(), "html.parser")
        for path in tmp_path.rglob("*.html")
        if "_static" not in path.parts
    }
    assert {path.stem for path in lesson_paths()} <= {path.stem for path in pages}
    ids = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    for path, page in pages.items():
        for tag in page.select("[href], [src]"):
            url = urlsplit(tag.get("href") or tag.get("src") or "")
            if url.netloc:
                assert tag.name == "a", f"{path.name} loads {url.geturl()}"
            elif url.path:
                target = (path.parent / unquote(url.path)).resolve()
                assert target.exists(), f"{path.name} links to {url.path}"
                assert not url.fragment or url.fragment in ids[target]


def test_badges_can_be_written_again_for_a_new_address(tmp_path):
    (tmp_path / "notebooks").mkdir()
    for path in lesson_paths():
        shutil.copy(path, tmp_path / "notebooks")
    shutil.copy(COURSE / "README.md", tmp_path)
    write_badges = runpy.run_path(str(COURSE / "scripts" / "write_badges.py"))["write_badges"]
    write_badges(tmp_path, "earlier/address", "main")
    write_badges(tmp_path, "owner/course", "main")

    readme = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert readme.count("colab-badge.svg") == readme.count("github/owner/course/blob/main") == 21
    lessons = [read(tmp_path / "notebooks" / path.name) for path in lesson_paths()]
    for lesson in lessons:
        assert '"https://github.com/owner/course@main"' in tagged(lesson, "install")[0].source
    assert lessons[3].cells[0].source.count("[Open in Colab]") == 1
    assert "earlier/address" not in readme + str(lessons)
