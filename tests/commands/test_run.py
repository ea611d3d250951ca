import re
import shutil
import subprocess
import sys

import pytest

from dlt_course import notebooks
from dlt_course.commands.run import outcome, parameters_for
from dlt_course.stored import verdict
from helpers.errors import CourseError
from helpers.paths import COURSE
from support import dlt_course, lesson


def test_help_imports_no_heavy_library():
    code = "import sys, dlt_course.cli; print({'dlt', 'nbformat', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_writes_an_answer_key_and_never_overwrites_it(tmp_path):
    path = notebooks.find_lessons(["00"])[0]
    before = path.read_bytes()
    result = dlt_course("run", "0", "--solutions", "-o", "clé {1}", cwd=tmp_path, COURSE_HOME="")
    assert result.returncode == 0 and "00_start_here passed in" in result.stdout
    assert result.stderr == "" and path.read_bytes() == before
    assert (tmp_path / "course_work" / path.stem).is_dir()
    key = notebooks.read(tmp_path / "clé {1}" / path.name)
    assert verdict(notebooks.tagged(key, "check")[0]).startswith("Correct.")

    again = dlt_course("run", "00", "--solutions", "-o", "clé {1}", cwd=tmp_path)
    assert again.returncode == 1 and "will not be overwritten" in again.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["99"], "There is no lesson '99'. Choose from 00, 01"),
        (["03", "-p", "QEURY", "x"], "There is no parameter 'QEURY'. Choose from LIVE, QUERY."),
        (["-p", "LIVE", "perhaps", "03"], "LIVE must be True or False, not 'perhaps'"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message):
    result = dlt_course("run", *arguments)
    assert result.returncode == 1 and message in result.stderr
    assert len((result.stdout + result.stderr).splitlines()) == 1


def test_notebooks_that_cannot_be_run_are_refused_at_once(tmp_path):
    for name in ("a/01.ipynb", "b/01.ipynb"):
        (tmp_path / name).parent.mkdir()
        shutil.copy(notebooks.find_lessons(["01"])[0], tmp_path / name)
    (tmp_path / "list.ipynb").write_text("[]")
    for arguments, message in (
        (["a/01.ipynb", "b/01.ipynb", "-o", "out"], "Two notebooks are named 01.ipynb"),
        (["list.ipynb"], "is not a readable notebook"),
    ):
        result = dlt_course("run", *arguments, cwd=tmp_path)
        assert result.returncode == 1 and result.stdout == ""
        assert message in result.stderr and len(result.stderr.splitlines()) == 1


def test_a_notebook_inside_its_own_work_folder_stays_there(tmp_path):
    mine = tmp_path / "course_work" / "00_start_here" / "mine.ipynb"
    mine.parent.mkdir(parents=True)
    shutil.copy(notebooks.find_lessons(["00"])[0], mine)
    assert dlt_course("run", mine, cwd=tmp_path, COURSE_HOME="").returncode == 0
    assert mine.exists()


def test_a_failing_lesson_names_its_cause(dead_url, tmp_path):
    result = dlt_course("run", "03", COURSE_API_URL=dead_url, COURSE_HOME=str(tmp_path))
    assert result.returncode == 1 and f"Cannot reach {dead_url}" in result.stdout
    assert "Traceback" not in result.stdout + result.stderr


def test_a_parameter_takes_its_defaults_type_and_goes_where_it_is_known():
    given = {"QUERY": "1984", "LIVE": "false", "ROWS": "5"}
    settings = parameters_for([lesson("03"), lesson("18")], given)
    assert settings == [{"QUERY": "1984", "LIVE": False}, {"ROWS": 5}]
    with pytest.raises(CourseError, match="ROWS must be a number"):
        parameters_for([lesson("18")], {"ROWS": "many"})


def test_all_lessons_means_all_but_the_appendix():
    readme = (COURSE / "README.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\|.*\(notebooks/(\d\d_\w+)\.ipynb\)", readme, re.MULTILINE)
    assert [path.stem for path in notebooks.find_lessons([])] == listed


def test_wrong_answers_are_never_called_passed():
    def said(*verdicts):
        executed = lesson("03")
        for check, text in zip(notebooks.tagged(executed, "check"), verdicts, strict=True):
            check.outputs = [{"data": {"text/plain": text}}] if text else []
        return outcome(executed, 2)

    assert said(*["Correct. Yes."] * 3) == "passed in 2.0 s"
    assert said("Correct.", *["Not attempted yet."] * 2).endswith("not attempted: 2 of 3")
    assert said("Correct.", "Not yet. Merge.", "").splitlines() == [
        "ran in 2.0 s, but not every answer is correct:",
        "    exercise 2: Not yet. Merge.",
        "    exercise 3: Its check gave no verdict.",
    ]
