import os
import shutil
import sys
import time
from urllib.parse import urlsplit

import nbformat

from dlt_course import notebooks
from helpers.paths import COURSE
from support import serving

LESSON = "notebooks/03_extract_normalize_load.ipynb"
CHECKOUT = ("dlt_course", "helpers", "practice_api", "notebooks", "images")


def test_an_answer_outlives_an_update_in_a_real_browser(page, tmp_path):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    checkout, copy = tmp_path / "my course", tmp_path / "my course" / "dlt-course-lessons"
    for name in CHECKOUT:
        shutil.copytree(COURSE / name, checkout / name)
    env = os.environ | {"PYTHONPATH": f"{checkout}{os.pathsep}{os.environ['PYTHONPATH']}"}
    env |= {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
    env["COURSE_HOME"] = ""
    lab = [sys.executable, "-m", "dlt_course", "lab", "--no-browser"]
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    lesson = page.locator(".jp-NotebookPanel:visible", has=page.locator("h1", has_text="03 Ext"))

    def menu(title, item):
        page.get_by_role("menuitem", name=title, exact=True).click()
        page.locator(".lm-Menu").get_by_text(item, exact=True).click()

    def editor(text):
        return lesson.locator(".jp-CodeCell .cm-content", has_text=text).first

    def answer(rows):
        editor("expected_rows = ").click()
        page.keyboard.press("ControlOrMeta+End")
        page.keyboard.insert_text(f"\nexpected_rows = {rows}")
        page.keyboard.press("Shift+Enter")
        page.keyboard.press("Shift+Enter")

    with serving(lab, checkout, env) as address:
        page.goto(address)
        expect(page.get_by_role("heading", name="00 Start here")).to_be_visible()
        expect(page.locator(".jp-OutputArea-output")).to_have_count(0)

        page.goto(f"http://{urlsplit(address).netloc}/lab/tree/{LESSON}")
        expect(page.get_by_text("Python 3 | Idle")).to_be_visible()
        editor("pipeline.load()").click()  # in a new kernel, with no set-up
        page.keyboard.press("Shift+Enter")
        expect(lesson.get_by_text("OutOfOrder: Start from the top")).to_be_visible()

        menu("Run", "Run All Cells")
        expect(lesson.get_by_text("Not attempted yet.")).to_have_count(3)
        schema = lesson.locator(".jp-CodeCell", has_text="show_schema(pipeline").locator("img")
        assert schema.evaluate("image => image.naturalWidth") > 300
        assert schema.get_attribute("alt").startswith("Schema with tables")

        answer({"films": 2})
        expect(lesson.get_by_text("Not yet. Expect the top table")).to_be_visible()
        answer({"films": 2, "films__genres": 3, "films__cast": 2})
        expect(lesson.get_by_text("Correct. Each list is a child table")).to_be_visible()
        menu("File", "Save Notebook")
        deadline = time.monotonic() + 60
        while b"Correct. Each list" not in (copy / LESSON).read_bytes():
            assert time.monotonic() < deadline, "the lesson was not saved"
            page.wait_for_timeout(200)
        page.goto("about:blank")

    assert (checkout / LESSON).read_bytes() == (COURSE / LESSON).read_bytes()
    original = notebooks.read(checkout / LESSON)
    original.cells[0].source += "\n\nA sentence from the update."
    nbformat.write(original, checkout / LESSON)

    with serving(lab, checkout, env) as address:
        page.goto(address)  # which opens where the learner left off
        expect(lesson.get_by_text("A sentence from the update.").last).to_be_visible()
        expect(editor("'films__genres': 3")).to_be_visible()
        expect(lesson.get_by_text("Correct. Each list is a child table")).to_be_visible()
    assert hosts <= {"127.0.0.1", None}
