"""Lesson 24's project: the starter with the monitoring files, and with an invented past."""

import io
import json
import random
import shutil
from contextlib import redirect_stdout
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path

from IPython.display import display

from helpers.errors import CourseError
from helpers.services import Sandbox
from project_runner import Project, Variables
from terminal import show_command

MONITORING = Path(__file__).with_name("monitoring")
RUNS = "billing_data_history.runs"
CHART = (
    "Three charts by date. Freshness climbs to 24 hours and falls with each night's run, then "
    "climbs past its limit. Volume is steady. Time is steady, with a cross for a failed run."
)


class WatchedProject(Project):
    """A new project, and an API that starts again with no fault and an empty inbox."""

    def __init__(self, folder: str | Path, api: Sandbox) -> None:
        super().__init__(folder, api.url)
        for file in MONITORING.glob("*.py"):
            shutil.copy(file, self.folder)
        api.set_faults()
        api.call("DELETE", "/inbox")
        api.call("PUT", "/billing/account", {"invoices": 300})

    def invent_a_past(self, nights: int, env: Variables = None) -> None:
        """Make the first load, and add invented good nights. The last was three hours ago."""
        if not isinstance(nights, int) or not 3 <= nights <= 365:
            raise CourseError(f"NIGHTS should be a whole number from 3 to 365, not {nights!r}.")
        with redirect_stdout(io.StringIO()) as screen:
            self.run("pipeline.py", env=env)
        if "Exit status" in screen.getvalue():
            raise CourseError(screen.getvalue())
        self.let_days_pass(nights + 1, env)
        dice, values = random.Random(24), []
        for night in range(nights):
            start = datetime.now(UTC) - timedelta(days=night, hours=3)
            rows = dice.randint(40, 60)
            end = start + timedelta(seconds=dice.uniform(1, 1.5))
            counts = json.dumps({"invoices": rows, "invoices__lines": 2 * rows})
            values.append(f"('invented {night}', 'succeeded', '{start}', '{end}', '{counts}')")
        columns = "run_id, status, started_at, finished_at, row_counts"
        self.sql(f"INSERT INTO {RUNS} ({columns}) VALUES {', '.join(values)}", env)

    def let_days_pass(self, days: int, env: Variables = None) -> None:
        """Move the whole history back, as if the job had not run for so long."""
        earlier = f"- INTERVAL '{days * 24} hours'"
        times = f"started_at = started_at {earlier}, finished_at = finished_at {earlier}"
        self.sql(f"UPDATE {RUNS} SET {times}", env)

    def show_chart(self) -> None:
        """Draw the dashboard's chart, without starting its server."""
        with self.entered():
            runs, _ = import_module("health").read()
            figure = import_module("dashboard").chart(runs, datetime.now(UTC))
        figure.savefig(png := io.BytesIO(), format="png", dpi=90)
        picture = {"image/png": png.getvalue(), "text/plain": CHART}
        display(picture, metadata={"image/png": {"alt": CHART}}, raw=True)

    def show_dashboard_command(self) -> None:
        dashboard = self.folder / "dashboard.py"
        show_command("-m", "marimo", "run", script=dashboard, folder_name="project.folder")
