"""The few things that lessons need and do not teach. No pipeline logic lives here."""

from helpers.errors import expect_failure
from helpers.exercises import check, trial_pipeline
from helpers.lesson import start_lesson
from helpers.metrics import show_metrics
from helpers.output import show_files
from helpers.paths import users_path
from helpers.pictures import show_diagram, show_graph, show_schema, side_by_side
from helpers.services import new_sandbox, practice_api_url, reachable
from practice_api.flights_data import real_data

__all__ = [
    "check", "expect_failure", "new_sandbox", "practice_api_url", "reachable", "real_data",
    "show_diagram", "show_files", "show_graph", "show_metrics", "show_schema", "side_by_side",
    "start_lesson", "trial_pipeline", "users_path",
]  # fmt: skip
