"""Copy lesson 00's first cell to every lesson: `uv run scripts/first_cell.py`."""

import re

import nbformat
from nbformat import NotebookNode

from dlt_course.notebooks import lesson_paths, read, tagged


def first_cell_for(lesson: NotebookNode, shared: str) -> str:
    """The shared cell, naming the extra that this lesson's `start_lesson` asks for."""
    code = "\n".join(cell.source for cell in lesson.cells if cell.cell_type == "code")
    extra = re.search(r'extras=\["(\w+)"\]', code)
    return shared.replace('extra = ""', f'extra = "[{extra[1]}]"') if extra else shared


def main() -> None:
    (model,) = tagged(read(lesson_paths()[0]), "install")
    for path in lesson_paths():
        lesson = read(path)
        (first,) = tagged(lesson, "install")
        wanted = first_cell_for(lesson, model.source), model.metadata
        if (first.source, first.metadata) != wanted:
            first.source, first.metadata = wanted
            nbformat.write(lesson, path)
            print(f"Updated {path.name}")


if __name__ == "__main__":
    main()
