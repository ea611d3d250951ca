"""Build the course as a static, searchable site from the stored outputs. A broken link fails."""

import argparse
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from sphinx.cmd.build import build_main

from dlt_course.copy.files import write_whole
from dlt_course.copy.update import files_under
from dlt_course.notebooks import lesson_paths, read, tagged
from helpers.paths import COURSE, IMAGES

CONF = """
project = html_title = "Data ingestion with dlt and DuckDB"
extensions = ["myst_nb"]
exclude_patterns = ["notebooks/lesson_files"]
nb_execution_mode = "off"
nb_merge_streams = True
myst_heading_anchors = 3
html_theme = "sphinx_book_theme"
html_show_copyright = html_copy_source = False
html_theme_options = {"use_download_button": False, "footer_content_items": []}
linkcheck_ignore = [r"http://(127\\.0\\.0\\.1|localhost)"]
"""
PARTS = {
    "Foundations": slice(0, 7),
    "Real sources": slice(7, 13),
    "From tables to a platform": slice(13, 17),
    "Production": slice(17, 21),
    "Appendix": slice(21, None),
}


def contents(caption: str, pages: list[Path]) -> str:
    names = "\n".join(page.relative_to(COURSE).with_suffix("").as_posix() for page in pages)
    return f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{names}\n```\n"


def write_sources(folder: Path) -> None:
    for name, content in files_under(COURSE).items():
        write_whole(folder / name, content)
    shutil.copy(COURSE / "CHANGELOG.md", folder)
    shutil.copytree(IMAGES, folder / "images")
    (folder / "conf.py").write_text(CONF, encoding="utf-8")
    for path in lesson_paths():
        notebook = read(path)
        for cell in tagged(notebook, "install"):
            cell.metadata.tags.append("remove-cell")
        nbformat.write(notebook, folder / "notebooks" / path.name)

    readme = (COURSE / "README.md").read_text(encoding="utf-8")
    index = re.sub(r"!\[([^\]]*)\]\(https://[^)]*\)", r"\1", readme)  # badges are remote images
    index += "".join(contents(part, lesson_paths()[lessons]) for part, lessons in PARTS.items())
    index += contents("Manual", [*sorted(COURSE.glob("docs/*.md")), COURSE / "CHANGELOG.md"])
    (folder / "index.md").write_text(index, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", default="site", help="default: site")
    parser.add_argument("--check-outside-links", action="store_true", help="needs the internet")
    arguments = parser.parse_args()
    builder = "linkcheck" if arguments.check_outside_links else "html"
    with TemporaryDirectory() as scratch:
        sources, cache = Path(scratch, "sources"), Path(scratch, "cache", "doctrees")
        write_sources(sources)
        options = ["-q", "-W", "-b", builder, "-d", str(cache)]
        failed = build_main([*options, str(sources), str(Path(scratch, "html"))])
        if not failed and builder == "html":
            shutil.copytree(Path(scratch, "html"), arguments.output, dirs_exist_ok=True)
            print(f"Open {Path(arguments.output, 'index.html')}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
