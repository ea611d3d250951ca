import re

import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from dlt_course.notebooks import find_lessons, read
from helpers.paths import COURSE


def test_the_cheat_sheets_pipeline_loads_everything_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path))
    sheet = (COURSE / "docs" / "cheat-sheet.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", sheet, re.DOTALL)
    rows = [{"id": n, "amount": 10, "updated_at": "2025-03-01T12:00+01:00"} for n in range(5)]

    def run(withheld=0):
        def fetch(since, offset):
            return {"total": len(rows) + withheld, "rows": rows[offset : offset + 2]}

        exec(code, names := {"fetch": fetch, "__name__": __name__})
        sql = "SELECT count(*), sum(amount) FROM orders"
        return names["pipeline"].dataset().query(sql).fetchall()

    assert run() == [(5, 50)]
    rows[0]["amount"] = 10.5
    assert run() == [(5, 50.5)]
    with pytest.raises(PipelineStepFailed, match="Received 5 distinct orders"):
        run(withheld=1)


@pytest.mark.parametrize("path", find_lessons([]), ids=lambda path: path.stem)
def test_the_readme_gives_each_lessons_own_time(path):
    times = r"About (\d+) minutes to read and run, and (\d+) with the exercises"
    minutes = " \\| ".join(re.search(times, read(path).cells[0].source).groups())
    readme = (COURSE / "README.md").read_text(encoding="utf-8")
    assert re.search(rf"notebooks/{path.name}\).*\| {minutes} \|$", readme, re.MULTILINE)
