"""Once the repository is on GitHub: link each lesson to Colab, and set its COURSE_URL."""

import argparse
import re
from pathlib import Path

import nbformat

from dlt_course.notebooks import lesson_paths, read, tagged
from helpers.paths import COURSE

COLAB = "https://colab.research.google.com"
BADGE = f"![Open in Colab]({COLAB}/assets/colab-badge.svg)"


def write_badges(root: Path, repository: str, branch: str) -> None:
    readme = (root / "README.md").read_text(encoding="utf-8")
    readme = re.sub(rf" \[{re.escape(BADGE)}\]\([^)]*\)", "", readme)
    # The appendix needs an environment of its own, which Colab cannot give it.
    for name in [path.name for path in lesson_paths() if path.name[0].isdigit()]:
        link = f"{COLAB}/github/{repository}/blob/{branch}/notebooks/{name}"
        row_end = f"(notebooks/{name}) |"
        readme = readme.replace(row_end, f"(notebooks/{name}) [{BADGE}]({link}) |")

        # A plain link here: an image would make JupyterLab call Google whenever a lesson opens.
        notebook = read(root / "notebooks" / name)
        opening = re.sub(r"\[Open in Colab\]\([^)]*\)\n\n", "", notebook.cells[0].source)
        notebook.cells[0].source = opening.replace("\n\n", f"\n\n[Open in Colab]({link})\n\n", 1)
        nbformat.write(notebook, root / "notebooks" / name)
    (root / "README.md").write_text(readme, encoding="utf-8")

    default = f'get("COURSE_URL", "https://github.com/{repository}@{branch}")'
    for path in lesson_paths():
        notebook = read(root / "notebooks" / path.name)
        (first,) = tagged(notebook, "install")
        first.source = re.sub(r'get\(\s*"COURSE_URL",[^)]*\)', default, first.source)
        nbformat.write(notebook, root / "notebooks" / path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="https://github.com/OWNER/REPOSITORY")
    parser.add_argument("--branch", default="main")
    arguments = parser.parse_args()
    address = re.fullmatch(r"https://github\.com/([\w-]+/[\w.-]+?)(\.git)?/?", arguments.url)
    if not address or not re.fullmatch(r"[\w./-]+", arguments.branch):
        parser.error("expected https://github.com/OWNER/REPOSITORY, and a plain branch name")
    write_badges(COURSE, address[1], arguments.branch)
    print("Updated the README and the lessons. Run `uv run ruff format`, then commit them.")


if __name__ == "__main__":
    main()
