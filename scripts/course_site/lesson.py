"""A lesson's cells and stored outputs as HTML."""

import base64
import re
from html import escape
from io import BytesIO
from pathlib import PurePosixPath

from nbformat import NotebookNode
from PIL import Image

from course_site.contents import Page
from course_site.markup import code_block, lines, markdown
from dlt_course.stored import has_tag
from helpers.errors import CourseError
from helpers.pictures import alt_text

EXPLANATION = "<summary>What happened</summary>"
NO_OUTPUT = '<p class="note">This cell prints nothing.</p>'
NOTES = {
    "exercise": "In the notebook, you write your answer in this cell.",
    "check": "This cell then checks it, and gives a hint if it is wrong.",
}


def lesson_html(page: Page, cells: list[NotebookNode]) -> str:
    parts, predicted = [], _predicted(cells)
    for place, cell in enumerate(cells):
        if cell.cell_type == "markdown":
            parts.append(_prose(cell.source))
        elif has_tag(cell, "install"):
            summary = "<summary>The install cell, for Colab</summary>"
            parts.append(f"<details>{summary}{code_block(cell.source)}</details>")
        elif cell.cell_type == "code":
            parts += [f'<p class="note">{NOTES[tag]}</p>' for tag in NOTES if has_tag(cell, tag)]
            shown = "" if has_tag(cell, "check") else _outputs(page, cell)
            # A fold only over cells that print would give away "nothing" as the answer.
            is_last = place + 1 not in predicted
            if place in predicted and (shown or is_last):
                fold = f"<summary>Predict first, then show the output</summary>{shown or NO_OUTPUT}"
                shown = f'<details class="prediction">{fold}</details>'
            parts.append(f'<div class="cell">{code_block(cell.source)}{shown}</div>')
    return "\n".join(parts)


def _predicted(cells: list[NotebookNode]) -> set[int]:
    """The places of the cells between a Predict and its explanation, or else the next heading."""
    places, is_open = set(), False
    for place, cell in enumerate(cells):
        if cell.cell_type == "markdown":
            for mark in re.findall(rf"\*\*Predict|{EXPLANATION}|^##+ ", cell.source, re.M):
                is_open = mark == "**Predict"
        elif is_open:
            places.add(place)
    return places


def _prose(source: str) -> str:
    html = markdown(source).replace("<p><strong>Predict", '<p class="predict"><strong>Predict')
    return re.sub(rf"<details>\s*(?={EXPLANATION})", '<details class="explanation">', html)


def _outputs(page: Page, cell: NotebookNode) -> str:
    parts, printed = [], ""
    for output in cell.outputs:
        if output.output_type == "stream":
            printed += output.text
        elif output.output_type == "error":
            printed += f"{output.ename}: {output.evalue}\n"
        else:
            parts += [_text(printed), _rich(page, cell, output)]
            printed = ""
    html = "".join([*parts, _text(printed)])
    return html and f'<div class="output">{html}</div>'


def _text(text: str) -> str:
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    if re.search(r"\S {2,}\S", text):  # columns, which wrapping would scramble
        return f'<div class="scroll"><pre class="columns">{escape(text)}</pre></div>'
    return text and f"<pre>{lines(escape(text))}</pre>"


def _rich(page: Page, cell: NotebookNode, output: NotebookNode) -> str:
    if "image/png" in output.data:
        return _picture(page, cell, output)
    if "text/html" in output.data:
        return re.sub(r"<(style|script)\b.*?</\1>", "", output.data["text/html"], flags=re.S)
    if "text/markdown" in output.data:
        return markdown(output.data["text/markdown"])
    return _text(output.data.get("text/plain", ""))


def _picture(page: Page, cell: NotebookNode, output: NotebookNode) -> str:
    if not (alt := alt_text(output.metadata, cell.metadata)):
        raise CourseError(f"{page.source}: the picture in cell {cell.id} has no alt text.")
    png = base64.b64decode(output.data["image/png"])
    name = f"pictures/{PurePosixPath(page.source).stem}-{len(page.files) + 1}.png"
    page.files[name] = png
    drawn_width, drawn_height = Image.open(BytesIO(png)).size
    width = output.metadata.get("image/png", {}).get("width", drawn_width)
    size = f'width="{width}" height="{drawn_height * width // drawn_width}"'
    image = f'<img src="{page.path_to(name)}" alt="{escape(alt)}" {size} style="--width:{width}px">'
    return f'<div class="scroll picture"><a href="{page.path_to(name)}">{image}</a></div>'
