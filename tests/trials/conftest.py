import tempfile

import pytest

pytest.register_assert_rewrite("every_project")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Where trials work, and keep what failed."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder
