"""The `dlt-course` command. Each subcommand imports what it needs only when it is chosen."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from dlt_course.copy.files import DEFAULT_FOLDER
from dlt_course.projects import NAMES
from helpers.errors import CourseError
from helpers.privacy import NO_TELEMETRY
from practice_api.errors import CannotServe


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dlt-course", description="A hands-on course on data ingestion with dlt and DuckDB."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    def on_a_copy(name: str, purpose: str) -> argparse.ArgumentParser:
        subcommand = command(name, purpose)
        meaning = f"your copy of the lessons (default: ./{DEFAULT_FOLDER})"
        subcommand.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help=meaning)
        return subcommand

    lab = on_a_copy("lab", "make or update your copy of the lessons, and open it in JupyterLab")
    lab.epilog = "Other options, written as --name=value, go to JupyterLab."
    lab.add_argument("--port", type=int, help="the port to listen on")
    lab.add_argument("--no-browser", action="store_true", help="only print the address")

    on_a_copy("progress", "show how far you are, and what to do next")

    clean = on_a_copy("clean", "show what earlier runs left behind, and remove it if told to")
    clean.add_argument("-y", "--yes", action="store_true", help="remove it without asking")

    run = command("run", "run lessons from top to bottom, leaving the notebooks unchanged")
    run.add_argument(
        "lessons",
        nargs="*",
        metavar="LESSON",
        help="a number such as 03, or a notebook's path (default: all but the appendix)",
    )
    run.add_argument(
        "-p",
        "--parameter",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in each lesson that has it",
    )
    run.add_argument("--solutions", action="store_true", help="fill in and check the exercises")
    run.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="save the executed copies here"
    )

    command("doctor", "check the installation with a tiny load")

    new = command("new", "start a pipeline project of your own")
    new.add_argument("folder", type=Path, metavar="FOLDER", help="a new or empty folder")
    new.add_argument("--project", choices=NAMES, help="add this project's brief and a stub")
    new.add_argument("--solved", action="store_true", help="its solution in place of the stub")

    trial = command("trial", "run a project's pipeline against a source that misbehaves")
    trial.add_argument("folder", type=Path, metavar="FOLDER", help="made by `new --project`")
    trial.add_argument("--only", metavar="NAME", help="only this trial, after the first load")
    trial.add_argument("--seed", type=int, metavar="N", help="default: a new one each time")

    handout = command("handout", "write the course as a zip for learners")
    handout.add_argument("file", type=Path, metavar="FILE.zip", help="a new file")
    handout.add_argument(
        "--no-solutions",
        dest="solutions",
        action="store_false",
        help="leave out the solutions of exercises and projects",
    )

    grade = command("grade", "mark learners' notebooks and projects, and write a gradebook")
    grade.epilog = "This runs the learners' code with your rights. It is not a sandbox."
    grade.add_argument("folder", type=Path, metavar="FOLDER", help="a subfolder for each learner")
    grade.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE.csv", help="a new file"
    )
    grade.add_argument(
        "--seconds", type=int, default=60, metavar="N", help="for one answer (default: 60)"
    )
    grade.add_argument(
        "--megabytes",
        type=int,
        default=2000,
        metavar="N",
        help="of memory for one notebook; a project gets twice that (default: 2000)",
    )

    serve = command("serve", "run the practice API on its own")
    serve.add_argument("--host", default="127.0.0.1", help="default: this machine only")
    serve.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")

    record = command("record", "save an Open Library search, to use real books offline")
    record.add_argument("query", metavar="QUERY")
    record.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: recordings/<query>.jsonl"
    )
    record.add_argument("--contact", metavar="EMAIL", help="tell Open Library whom to write to")
    return parser


def main() -> None:
    parser = build_parser()
    arguments, others = parser.parse_known_args()
    options = vars(arguments)
    name = options.pop("command")
    if name == "lab":
        options["jupyter_options"] = others
    elif name == "run" and not any(other.startswith("-") for other in others):
        options["lessons"] += others  # lessons named after an option
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")

    os.environ.update(NO_TELEMETRY, JUPYTER_PREFER_ENV_PATH="1")
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    try:
        import_module(f"dlt_course.commands.{name}").main(**options)
    except (CourseError, CannotServe, OSError) as error:
        sys.exit(f"dlt-course: {error}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
