"""Every lesson as on Colab: alone, on Colab's library versions and its old kernel.

Each extra gets a new environment, in which the lesson's own first cell installs the course.
"""

import json
import re

import nbformat
import pytest

from dlt_course import notebooks
from dlt_course.handout import write_handout
from helpers.paths import COURSE
from support import DLT_COURSE, shared

pytestmark = pytest.mark.install

COLAB_STAND_IN = """
import os, shutil, types

def upload():
    shutil.copy(os.environ["ZIP_TO_UPLOAD"], "course (1).zip")
    return {"course (1).zip": b""}

files = types.SimpleNamespace(upload=upload)
"""

LESSONS_BY_EXTRA = {}
for lesson in notebooks.find_lessons([]):
    (first,) = notebooks.tagged(notebooks.read(lesson), "install")
    extra = re.search(r'extra = "\[?(\w*)', first.source)[1] or "none"
    LESSONS_BY_EXTRA.setdefault(extra, []).append(lesson)


def pictures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return sum("image/png" in output.get("data", {}) for output in outputs)


def course_source(extra, machine, wheel):
    """Between them, the environments try each way of giving the course to the first cell."""
    if extra == "none":
        return {"COURSE_URL": COURSE.as_uri()}
    if extra != "dbt":
        return {"COURSE_URL": wheel.as_uri()}
    write_handout(archive := machine.folder / "to upload.zip")
    (machine.folder / "google").mkdir()
    (machine.folder / "google" / "colab.py").write_text(COLAB_STAND_IN)
    return {"ZIP_TO_UPLOAD": str(archive)}


@pytest.mark.parametrize("extra", LESSONS_BY_EXTRA)
def test_lessons_run_alone_on_colabs_versions(machine, wheel, extra):
    machine.install("3.13", "-r", shared("colab-pins.txt"))
    kernel = machine.folder / "jupyter" / "kernels" / "colab" / "kernel.json"
    kernel.parent.mkdir(parents=True)
    argv = [str(machine.bin / "python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel.write_text(json.dumps({"argv": argv, "display_name": "Colab", "language": "python"}))
    env = course_source(extra, machine, wheel) | {"JUPYTER_PATH": str(kernel.parents[2])}

    for path in LESSONS_BY_EXTRA[extra]:
        lone = notebooks.read(path)
        lone.metadata.kernelspec.name = "colab"
        nbformat.write(lone, machine.folder / path.name)
        machine.run(DLT_COURSE, "run", path.name, "--solutions", "-o", "done", **env)
        result = notebooks.read(machine.folder / "done" / path.name)
        assert pictures(result) == pictures(lone), path.name
