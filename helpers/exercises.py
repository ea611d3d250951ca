"""The verdict on an exercise."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING

from IPython.display import display

from helpers.errors import causes, summary

if TYPE_CHECKING:
    from dlt import Pipeline

CORRECT, NOT_YET, NOT_ATTEMPTED = "Correct.", "Not yet.", "Not attempted yet."
_COLOURS = {CORRECT: "#2e9e5b", NOT_YET: "#e08a00", NOT_ATTEMPTED: "#8a8a8a"}


def judge(answers: Sequence[object], asserts: Callable[[], None], praise: str | None) -> None:
    """Show a verdict. The first assert that fails gives the hint.

    An answer that is still `...`, or that raises NotImplementedError, has not been attempted.
    """
    verdict, message = CORRECT, " ".join((praise or "").split())
    try:
        if any(answer is ... for answer in answers):
            raise NotImplementedError from None
        asserts()
    except AssertionError as error:
        verdict, message = NOT_YET, str(error) or "An assert in your code failed."
    except Exception as error:
        cause = causes(error)[-1]
        verdict, message = NOT_YET, f"Your code raised {summary(cause)}"
        if type(cause) is NotImplementedError:
            verdict = NOT_ATTEMPTED
            message = "Edit the cell above, run it, then run this check again."
    style = f"border-left: 4px solid {_COLOURS[verdict]}; padding: 4px 10px"
    html = f'<div style="{style}"><b>{verdict}</b> {escape(message)}</div>'
    display({"text/plain": f"{verdict} {message}", "text/html": html}, raw=True)


def check(*answers: object) -> Callable[[Callable[[], None]], None]:
    """For a lesson of your own: decorate a function of asserts, whose docstring is the praise."""
    return lambda asserts: judge(answers, asserts, asserts.__doc__)


def trial_pipeline(dataset_name: str = "trial_data") -> "Pipeline":
    """An empty pipeline for a check to try an answer on, apart from the lesson's own."""
    import dlt

    name = f"trial_{token_hex(4)}"
    folder = Path("checks").resolve()
    folder.mkdir(exist_ok=True)
    database = dlt.destinations.duckdb(str(folder / f"{name}.duckdb"))
    return dlt.pipeline(name, str(folder), destination=database, dataset_name=dataset_name)
