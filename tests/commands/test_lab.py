import shutil
from urllib.parse import urlsplit

import pytest

from dlt_course import notebooks
from dlt_course.commands.lab import FIRST_LESSON, copy_course
from support import DLT_COURSE, serving


def test_copying_never_overwrites(tmp_path):
    assert copy_course(tmp_path) > 22
    (tmp_path / FIRST_LESSON).write_text("my edits")
    (tmp_path / "notebooks" / "01_generators.ipynb").unlink()
    assert copy_course(tmp_path) == 1
    assert (tmp_path / FIRST_LESSON).read_text() == "my edits"
    assert list(tmp_path.glob("notebooks/lesson_files/**/dbt_project.yml"))


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no browser: neither chromium nor google-chrome is on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        # Tall enough that JupyterLab draws every cell.
        yield browser.new_page(viewport={"width": 1200, "height": 14000})


def test_a_lesson_in_a_real_browser(page, tmp_path, monkeypatch):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "COURSE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))

    def menu(title, item):
        page.get_by_role("menuitem", name=title, exact=True).click()
        page.locator(".lm-Menu").get_by_text(item, exact=True).click()

    with serving([DLT_COURSE, "lab", tmp_path / "my course", "--no-browser"]) as address:
        page.goto(address)
        expect(page.get_by_role("heading", name="00 Start here")).to_be_visible()

        path = notebooks.find_lessons(["03"])[0]
        page.goto(f"http://{urlsplit(address).netloc}/lab/tree/notebooks/{path.name}")
        lesson = page.locator(".jp-NotebookPanel", has=page.locator("h1", has_text="03 Extract"))
        expect(lesson.locator("[data-status=idle]").first).to_be_attached()
        menu("Edit", "Clear Outputs of All Cells")
        expect(lesson.locator(".jp-OutputArea-output")).to_have_count(0)
        menu("Run", "Run All Cells")
        expect(lesson.get_by_text("Not attempted yet.")).to_have_count(3)

        schema = lesson.locator(".jp-CodeCell", has_text="show_schema(pipeline").locator("img")
        expect(schema).to_be_visible()
        assert schema.evaluate("image => image.naturalWidth") > 300

        def answer(rows):
            stub = lesson.locator(".jp-CodeCell .cm-content", has_text="expected_rows = ").first
            stub.click()
            page.keyboard.press("ControlOrMeta+End")
            page.keyboard.insert_text(f"\nexpected_rows = {rows}")
            page.keyboard.press("Shift+Enter")
            page.keyboard.press("Shift+Enter")

        answer({"films": 2})
        expect(lesson.get_by_text("Not yet. Expect the top table")).to_be_visible()
        answer({"films": 2, "films__genres": 3, "films__cast": 2})
        expect(lesson.get_by_text("Correct. Each list is a child table")).to_be_visible()
    assert hosts <= {"127.0.0.1", None}
