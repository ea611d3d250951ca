"""Putting the site together."""

from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from bs4 import BeautifulSoup
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from course_site.contents import Page, all_pages, readme_section, source_text
from course_site.layout import lay_out
from course_site.lesson import lesson_html
from course_site.links import connect
from course_site.markup import code_block, inline_markdown, markdown
from course_site.search_index import search_index
from dlt_course.copy.lessons import blank
from dlt_course.handout import TOP_FOLDER, write_handout
from dlt_course.notebooks import read
from dlt_course.stored import serialise
from helpers.paths import COURSE

HERE = Path(__file__).parent
ZIP = f"{TOP_FOLDER}.zip"

TEMPLATES = Environment(
    loader=FileSystemLoader(HERE / "templates"), autoescape=True, undefined=StrictUndefined
)
TEMPLATES.globals.update(
    zip_name=ZIP,
    zip_folder=TOP_FOLDER,
    code=lambda *arguments: Markup(code_block(*arguments)),
    inline=lambda text: Markup(inline_markdown(text)),
    readme=lambda heading: Markup(markdown(readme_section(heading))),
)


def build() -> dict[str, bytes]:
    """Every file of the site, by its path."""
    pages = rendered_pages()
    files = {f"static/{path.name}": path.read_bytes() for path in (HERE / "static").iterdir()}
    files["static/search-entries.js"] = search_index(pages).encode()
    template = TEMPLATES.get_template("page.html")
    for before, page, after in zip([None, *pages[:-1]], pages, [*pages[1:], None], strict=True):
        html = template.render(
            page=page, home=pages[0], parts=_parts(pages[1:]), before=before, after=after
        )
        files |= page.files | {page.address: html.encode()}
    with TemporaryDirectory() as scratch:
        write_handout(Path(scratch, ZIP))
        return files | {ZIP: Path(scratch, ZIP).read_bytes()}


def rendered_pages() -> list[Page]:
    pages = all_pages()
    lessons = [page for page in pages if page.is_lesson]
    for page in pages:
        if page.is_lesson:
            html = _lesson(page)
        elif page is pages[0]:
            html = _home(page, pages)
        else:
            html = _document(page)
        page.body = BeautifulSoup(html, "html.parser")
        lay_out(page, lessons)
    connect(pages, {ZIP})
    return pages


def _parts(pages: list[Page]) -> dict[str, list[Page]]:
    return {part: list(members) for part, members in groupby(pages, lambda page: page.part)}


def _lesson(page: Page) -> str:
    cells = read(COURSE / page.source).cells
    opening, rest = lesson_html(page, cells[:1]), lesson_html(page, cells[1:])
    page.files[page.source] = serialise(blank((COURSE / page.source).read_bytes()) or {})
    has_folds = 'class="prediction"' in rest
    box = TEMPLATES.get_template("run_lesson.html").render(page=page, has_folds=has_folds)
    introduction, heading, set_up = opening.partition("<h2>")
    return introduction + box + heading + set_up + rest


def _document(page: Page) -> str:
    html = markdown(source_text(page.source))
    if page.source.endswith("/BRIEF.md"):
        box = TEMPLATES.get_template("start_project.html").render(page=page)
        return html.replace("</h1>", f"</h1>{box}", 1)
    return html


def _home(home: Page, pages: list[Page]) -> str:
    lessons = [page for page in pages if page.is_lesson]
    # The first lesson's first result and the cell of data before it, as they are stored.
    cells = [cell for cell in read(COURSE / lessons[0].source).cells if cell.cell_type == "code"]
    first = next(place for place, cell in enumerate(cells) if cell.outputs)
    return TEMPLATES.get_template("home.html").render(
        page=home,
        parts=_parts(lessons),
        lesson={Path(page.source).stem.split("_")[0]: page for page in lessons},
        briefs=[page for page in pages if page.source.endswith("/BRIEF.md")],
        example=Markup(lesson_html(home, cells[first - 1 : first + 1])),
    )
