import os
import re
import shutil

import pytest

from dlt_course.commands import new
from support import dlt_course


def test_new_makes_a_project_with_its_dotfiles_and_private_secrets(tmp_path):
    result = dlt_course("new", "jobs/my job", cwd=tmp_path)
    assert result.returncode == 0 and "uv run pipeline.py" in result.stdout
    folder = tmp_path / "jobs" / "my job"
    for name in ("pipeline.py", ".gitignore", ".dlt/config.toml", ".github/workflows/ci.yml"):
        assert (folder / name).read_bytes() == (new.STARTER / name).read_bytes()
    secrets = folder / ".dlt" / "secrets.toml"
    assert "practice-billing-token" in secrets.read_text()
    assert os.name == "nt" or secrets.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("target, message", [(".", "is not empty"), (".notes", "is a file")])
def test_new_leaves_what_is_there_alone(tmp_path, target, message):
    (tmp_path / ".notes").write_text("mine")
    result = dlt_course("new", target, cwd=tmp_path)
    assert result.returncode == 1 and message in result.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(".notes", "mine")]


def test_what_a_run_in_the_checkout_left_is_not_copied(tmp_path, monkeypatch):
    clean = list(new.starter_files())
    used = shutil.copytree(new.STARTER, tmp_path / "used", ignore=shutil.ignore_patterns(".venv"))
    for name in (".dlt/secrets.toml", "dev.duckdb", ".state/dev/run.lock", ".venv/x", "uv.lock"):
        (used / name).parent.mkdir(parents=True, exist_ok=True)
        (used / name).touch()
    monkeypatch.setattr(new, "STARTER", used)
    assert list(new.starter_files()) == clean


def test_the_starter_imports_nothing_of_the_course():
    code = [
        (new.STARTER / name).read_text() for name in new.starter_files() if name.suffix == ".py"
    ]
    assert code and not re.search(r"(from|import) (helpers|dlt_course|practice_api)", "".join(code))


@pytest.mark.parametrize("flags, source", [([], "stub.py"), (["--solved"], "solution.py")])
def test_a_project_is_the_starter_with_a_brief_and_a_source(tmp_path, flags, source):
    result = dlt_course("new", "desk", "--project", "helpdesk", *flags, cwd=tmp_path)
    assert result.returncode == 0 and "dlt-course trial desk" in result.stdout
    folder, original = tmp_path / "desk", new.STARTER.with_name("helpdesk")
    assert (folder / "source.py").read_bytes() == (original / source).read_bytes()
    assert (folder / "BRIEF.md").read_bytes() == (original / "BRIEF.md").read_bytes()
    assert "practice-helpdesk-token" in (folder / ".dlt" / "secrets.toml").read_text()
    assert not re.search("billing|invoice|test_source", (folder / "README.md").read_text())


@pytest.mark.parametrize("flags", [["--solved"], ["--project", "shop"]])
def test_a_missing_or_unknown_project_makes_nothing(tmp_path, flags):
    result = dlt_course("new", "desk", *flags, cwd=tmp_path)
    assert result.returncode and "helpdesk" in result.stderr and not list(tmp_path.iterdir())
