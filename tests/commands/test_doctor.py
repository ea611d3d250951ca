from support import dlt_course


def test_a_sound_installation_passes_and_leaves_nothing(tmp_path):
    result = dlt_course("doctor", cwd=tmp_path, COURSE_HOME="")
    assert result.returncode == 0 and "ok      tiny load" in result.stdout
    assert not list(tmp_path.iterdir())


def test_a_folder_that_dlt_cannot_load_from_is_named(tmp_path):
    result = dlt_course("doctor", COURSE_HOME=str(tmp_path / "O'Brien"))
    assert result.returncode == 1 and "a path with an apostrophe" in result.stdout


def test_each_problem_comes_with_its_cure(tmp_path):
    (tmp_path / "file").write_text("not JSON")
    home, recording = str(tmp_path / "file" / "home"), str(tmp_path / "file")
    result = dlt_course("doctor", COURSE_HOME=home, COURSE_BOOKS_FILE=recording)
    assert result.returncode == 1 and "2 of 5 checks failed" in result.stderr
    assert "Set COURSE_HOME to a folder" in result.stdout
    assert "line 1 is not one whole JSON object" in result.stdout
