"""Every picture is described, in the stored lessons and in JupyterLab."""

import re
from base64 import b64decode

import pytest
from bs4 import BeautifulSoup
from jupyter_client import run_kernel

from dlt_course.notebooks import lesson_paths, read
from helpers.pictures import alt_text
from support import lesson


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
def test_an_editor_that_names_its_cell_gets_pictures_as_html_with_alt_text():
    (chart,) = [cell for cell, _ in pictures(lesson("00")) if "mystnb" in cell.metadata]
    code = (
        "import matplotlib.pyplot as plt; from helpers import show_diagram\n"
        "plt.plot([1, 2]); plt.show(); show_diagram('stages')"
    )
    with run_kernel() as client:

        def shown(**metadata):
            """JupyterLab sends the cell's id as `cellId`, and prefers HTML to a PNG."""
            client.session.metadata, messages = metadata, []
            client.execute_interactive(code, output_hook=messages.append, timeout=120)
            return [each["content"] for each in messages if each["msg_type"] == "display_data"]

        in_an_editor, in_a_script = shown(cellId=chart.id), shown()

    assert [set(each["data"]) for each in in_a_script] == [{"image/png", "text/plain"}] * 2
    images = [BeautifulSoup(each["data"]["text/html"], "html.parser").img for each in in_an_editor]
    assert images[0]["alt"].startswith("Bar chart") and "extracted" in images[1]["alt"]
    for image in images:
        assert b64decode(image["src"].removeprefix("data:image/png;base64,"))[1:4] == b"PNG"
