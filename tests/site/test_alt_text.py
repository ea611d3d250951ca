"""Every picture is described, in the stored lessons and in JupyterLab."""

import os
import re
import sys

import pytest

from dlt_course.notebooks import lesson_paths, read
from helpers.pictures import alt_text
from support import lesson, serving


def pictures(notebook):
    outputs = [(cell, output) for cell in notebook.cells for output in cell.get("outputs", [])]
    return [(cell, output) for cell, output in outputs if "image/png" in output.get("data", {})]


def test_every_picture_in_every_lesson_has_words_for_its_alt_text():
    alts, ids = {}, []
    for path in lesson_paths():
        notebook = read(path)
        ids += [cell.id for cell in notebook.cells]
        for cell, output in pictures(notebook):
            alts[path.name, cell.id] = alt_text(output.metadata, cell.metadata)
            assert "text/html" not in output.data, f"{path.name} was saved by an editor: refresh it"
    assert len(alts) > 30
    paths = r"\.(png|svg|dot)\b|<Figure"
    assert [at for at, alt in alts.items() if alt.count(" ") < 3 or re.search(paths, alt)] == []
    assert [at for at in alts if ids.count(at[1]) > 1] == []  # a chart's text is found by its id


@pytest.mark.slow
def test_jupyterlab_gives_a_chart_and_a_diagram_their_alt_text(page, tmp_path):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "COURSE_HOME")
    env = os.environ | {name: str(tmp_path / name) for name in folders}
    with serving([sys.executable, "-m", "dlt_course", "lab", "--no-browser"], tmp_path, env) as url:
        page.goto(url)
        expect(page.locator(".jp-NotebookPanel [data-status=idle]").first).to_be_attached()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        stored = pictures(lesson("00"))
        assert {"mystnb" in cell.metadata for cell, _ in stored} == {True, False}
        for cell, output in stored:
            picture = page.get_by_alt_text(alt_text(output.metadata, cell.metadata))
            expect(picture).to_be_visible()
            assert 300 < picture.evaluate("image => image.decode().then(() => image.width)") < 1000
