"""A course that a test can change, and a learner's hands."""

import shutil
import tarfile
from contextlib import contextmanager
from pathlib import Path

import nbformat

from dlt_course.copy.update import update_copy
from dlt_course.notebooks import tagged
from helpers.paths import COURSE

L00, L03 = "notebooks/00_start_here.ipynb", "notebooks/03_extract_normalize_load.ipynb"


def small_course(folder):
    for name in (L00, L03, "notebooks/lesson_files/dbt_project/profiles.yml"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(COURSE / name, folder / name)
    return folder


def first_edition(folder):
    """The lessons, their files and the docs as version 1 gave them, less the pictures."""
    with tarfile.open(Path(__file__).with_name("first_edition.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def update(course, copy):
    return "\n".join(update_copy(course, copy))


@contextmanager
def editing(path):
    notebook = nbformat.read(path, as_version=4)
    yield notebook
    nbformat.write(notebook, path)


def answer(notebook, number, source, verdict=None):
    tagged(notebook, "exercise")[number].source = source
    if verdict:
        shown = nbformat.v4.new_output("display_data", {"text/plain": verdict})
        tagged(notebook, "check")[number].outputs = [shown]


def sources(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return [cell.source for cell in notebook.cells]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
