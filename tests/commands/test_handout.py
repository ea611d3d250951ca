import subprocess
import sys
import tomllib
from zipfile import ZipFile

import nbformat
import pytest

from dlt_course import handout, notebooks
from helpers.errors import CourseError

pytestmark = pytest.mark.xdist_group("handout")

L00 = "notebooks/00_start_here.ipynb"
LEFTOVERS = [
    "projects/starter/.dlt/secrets.toml", "projects/starter/.env", "projects/starter/dev.duckdb",
    "notebooks/course_work/03/x.json", "notebooks/00_start_here-Copy1.ipynb", "grades.csv",
    "notebooks/answer_key/00_start_here.ipynb", "notebooks/checks/__pycache__/x.pyc",
    "notebooks/lesson_files/dbt_project/target/manifest.json", "submissions/ada/hw.ipynb",
]  # fmt: skip


def written(file, solutions=True):
    handout.write_handout(file, solutions)
    with ZipFile(file) as archive:
        return {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handouts")
    return folder, written(folder / "full.zip"), written(folder / "bare.zip", solutions=False)


def unzipped(file, folder):
    with ZipFile(file) as archive:
        archive.extractall(folder)
    return folder / handout.TOP_FOLDER


def litter(course, names):
    for name in names:
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text("private")


def test_it_holds_what_a_build_needs_and_no_tests_but_the_starters(made):
    files = made[1]
    wheel = tomllib.loads(files["pyproject.toml"].decode())["tool"]["hatch"]["build"]["targets"]
    in_wheel = {*wheel["wheel"]["only-include"], *wheel["wheel"]["force-include"]}
    assert {name.split("/")[0] for name in files} == in_wheel
    tests = [name for name in files if "tests" in name.split("/") or "conftest" in name]
    assert "projects/starter/tests/test_job.py" in tests
    assert [name for name in tests if not name.startswith(("projects/", "notebooks/"))] == []
    assert b"uv run dlt-course lab" in files["README.md"]
    assert b"\nuv run pytest" not in files["README.md"]


def test_without_solutions_none_is_left_in_any_file(made):
    _, full, bare = made

    def texts(name, content):
        if not name.endswith(".ipynb"):
            return [content.decode(errors="replace")]
        cells = nbformat.reads(content.decode(), 4).cells
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        shown = [o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs]
        return [cell.source for cell in cells] + shown

    everything = "".join("".join(text for n in bare for text in texts(n, bare[n])).split())
    gone = full.keys() - bare.keys()
    assert "projects/helpdesk/solution.py" in gone and all("solution" in name for name in gone)
    solutions = [full[name].decode() for name in gone]
    for name in filter(handout.is_lesson, full):
        cells = notebooks.tagged(nbformat.reads(full[name].decode(), 4), "solution")
        solutions += map(notebooks.solution_code, cells)
        with pytest.raises(CourseError, match="handed out without solutions"):
            notebooks.solved(nbformat.reads(bare[name].decode(), 4))
    assert [code for code in solutions if "".join(code.split()) in everything] == []


def test_leftovers_stay_behind_without_git(made, tmp_path, monkeypatch):
    monkeypatch.setattr(handout, "COURSE", course := unzipped(made[0] / "full.zip", tmp_path))
    litter(course, LEFTOVERS)
    files = written(tmp_path / "again.zip")
    assert L00 in files and b"private" not in files.values()

    nbformat.write(notebooks.solved(notebooks.read(course / L00)), course / L00)
    with pytest.raises(CourseError, match="holds answers"):
        handout.write_handout(tmp_path / "bare.zip", solutions=False)


def test_a_checkout_gives_its_last_commit_and_names_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(handout, "COURSE", course := tmp_path / "course")
    litter(course, ["README.md", "docs/a.md", "projects/p/solution.py", *LEFTOVERS])
    git = ["git", "-C", course, "-c", "user.name=A", "-c", "user.email=a@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *step], check=True)
    (course / "docs" / "a.md").write_text("a password")
    litter(course, ["notebooks/lesson_files/staff.csv"])
    files = written(tmp_path / "a.zip")
    assert files == dict.fromkeys(["README.md", "docs/a.md", "projects/p/solution.py"], b"private")
    assert handout.uncommitted() == ["docs/a.md", "notebooks/lesson_files/staff.csv"]


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "a.zip").write_text("mine")
    for name, message in (("a.zip", "will not be overwritten"), ("a.tar", "the ending .zip")):
        with pytest.raises(CourseError, match=message):
            handout.write_handout(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_asking_a_bare_handout_for_a_solution_gets_one_line(made, tmp_path):
    course = unzipped(made[0] / "bare.zip", tmp_path)
    solved = ["new", "desk", "--project", "helpdesk", "--solved"]
    for arguments in (["run", "00", "--solutions"], ["handout", "again.zip"], solved):
        command = [sys.executable, "-m", "dlt_course", *arguments]
        result = subprocess.run(command, cwd=course, capture_output=True, text=True)
        assert result.returncode == 1 and notebooks.NO_SOLUTIONS in result.stderr, arguments
        assert len((result.stdout + result.stderr).splitlines()) == 1
    assert not (course / "desk").exists()
