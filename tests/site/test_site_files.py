"""What the built site holds."""

import json
import posixpath
import re
from urllib.parse import unquote, urlsplit
from zipfile import ZipFile

import pytest

from dlt_course.notebooks import lesson_paths, read, tagged
from helpers.paths import COURSE

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("site")]


@pytest.fixture(scope="module")
def lessons(pages):
    return [(read(path), pages[f"notebooks/{path.stem}.html"]) for path in lesson_paths()]


def test_every_link_leads_somewhere_and_nothing_loads_from_another_host(site, pages):
    ids = {name: [tag["id"] for tag in page.find_all(id=True)] for name, page in pages.items()}
    for name, page in pages.items():
        assert len(ids[name]) == len(set(ids[name])), name
        for tag in page.find_all(["a", "img", "link", "script", "iframe"]):
            url = urlsplit(tag.get("href") or tag["src"])
            if url.netloc:
                assert tag.name == "a", f"{name} loads {url.geturl()}"
                continue
            path = posixpath.join(posixpath.dirname(name), unquote(url.path))
            target = posixpath.normpath(path) if url.path else name
            assert (site / target).is_file(), f"{name} links to {url.path}"
            assert not url.fragment or unquote(url.fragment) in ids[target]


def test_the_menu_has_every_page_in_the_readmes_order(pages):
    menu = [link["href"] for link in pages["index.html"].select("#menu > ul > li > a")]
    assert sorted(menu) == sorted(pages)
    sources = [*lesson_paths(), *COURSE.glob("docs/*.md"), *COURSE.glob("projects/*/BRIEF.md")]
    assert {path.relative_to(COURSE).with_suffix(".html").as_posix() for path in sources} < {*menu}
    assert menu.index("docs/setup.html") < menu.index("docs/cheat-sheet.html")
    parts = [part.text for part in pages["index.html"].select("#menu p")]
    assert parts[:2] == ["Foundations", "Real sources"] and parts[-2:] == ["Projects", "Manual"]


def test_the_home_page_sums_up_every_lesson(pages):
    rows = pages["index.html"].select(".lessons li")
    assert len(rows) == len(lesson_paths())
    assert [row.a.text for row in rows if not row.span.text or not row.small] == []


def test_each_lesson_offers_a_blank_notebook_and_the_course(site, lessons):
    for path, (original, page) in zip(lesson_paths(), lessons, strict=True):
        downloads = [link["href"] for link in page.select(".run a[download]")]
        assert downloads == ["../dlt-course.zip", path.name]
        assert "uv run dlt-course lab" in page.select_one(".run").text
        offered = read(site / "notebooks" / path.name)
        assert [cell.source for cell in offered.cells] == [cell.source for cell in original.cells]
        assert tagged(offered, "install") and not any(c.get("outputs") for c in offered.cells)
    with ZipFile(site / "dlt-course.zip") as course:
        assert "dlt-course/notebooks/lesson_files/hr/employees.csv" in course.namelist()


def test_every_cell_is_shown_as_written_and_no_verdict_is(lessons):
    for notebook, page in lessons:
        shown = {code.text.strip() for code in page.select(".code code")}
        assert {c.source.strip() for c in notebook.cells if c.cell_type == "code"} <= shown
        assert not any("Not attempted yet" in output.text for output in page.select(".output"))


def test_nothing_answers_a_prediction_before_it_is_unfolded(lessons):
    for notebook, page in lessons:
        assert not page.select("details[open]")
        explanations = page.select(".explanation")
        assert len(explanations) == str(notebook.cells).count("<summary>What happened")
        for explanation in explanations:
            before = explanation.find_previous_siblings()
            asked = [tag.name == "p" and "Predict" in tag.text for tag in before].index(True)
            assert not any(tag.select(".cell > .output") for tag in before[:asked]), explanation
            assert any(tag.select(".prediction") for tag in before[:asked]), explanation


def test_search_holds_nothing_that_is_folded(site, lessons):
    script = (site / "static" / "search-entries.js").read_text(encoding="utf-8")
    entries = json.loads(script.partition("=")[2].rstrip(";\n"))
    secrets = 0
    for path, (notebook, _) in zip(lesson_paths(), lessons, strict=True):
        indexed = " ".join(each["text"] for each in entries if path.stem in each["url"])
        assert "start_lesson(" in indexed
        sources = "\n".join(cell.source + str(cell.get("outputs")) for cell in notebook.cells)
        folded = "\n".join(re.findall("<details>.*?</details>", sources, re.DOTALL))
        elsewhere = " ".join(re.sub("<details>.*?</details>|[`*]", "", sources, flags=re.S).split())
        for line in re.sub("[`*]|^- ", "", folded, flags=re.MULTILINE).splitlines():
            if len(line := " ".join(line.split())) > 30 and line not in elsewhere:
                secrets += 1
                assert line not in indexed, path.name
    assert secrets > 100


def test_tables_name_lessons_by_their_titles(pages):
    names = ("docs/teaching.html", "docs/troubleshooting.html")
    cells = [cell.text for name in names for cell in pages[name].select("td[data-label^=Lesson]")]
    assert cells and [text for text in cells if re.search(r"\b\d\d([,;]|$)", text)] == []
