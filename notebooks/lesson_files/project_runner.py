"""A project made from the starter, which lessons 21 and 24 work on from their cells."""

import ast
import inspect
import logging
import os
import runpy
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import dlt
import pandas as pd
from dlt.common.runtime import run_context
from IPython.display import display

from dlt_course.commands.new import create
from helpers.dlt_settings import dlt_settings_restored, forget_active_pipeline

Variables = Mapping[str, str] | None

STARTERS_URL = "http://127.0.0.1:8000"
BARE_NAMES = ("TOKEN", "BASE_URL")  # dlt would prefer a learner's own to the project's files


class Project:
    """What `dlt-course new` makes, with `api_url` as the source's address in config.toml."""

    def __init__(self, folder: str | Path, api_url: str) -> None:
        self.folder = Path(folder).resolve()
        create(self.folder)
        self.edit(".dlt/config.toml", STARTERS_URL, api_url)

    def read(self, file: str) -> str:
        return (self.folder / file).read_text(encoding="utf-8")

    def edit(self, file: str, old: str, new: str) -> None:
        (self.folder / file).write_text(self.read(file).replace(old, new), encoding="utf-8")

    def save_cell(self, file: str, defining: Callable[..., object]) -> None:
        """Save the whole cell that defined a function, as it last ran."""
        lines, _ = inspect.findsource(defining)
        (self.folder / file).write_text("".join(lines), encoding="utf-8")

    def show(self, file: str, function: str = "") -> None:
        """Show a file, or one function of it with its decorators."""
        lines = self.read(file).splitlines()
        if function:
            body = ast.parse(self.read(file)).body
            (node,) = [n for n in body if isinstance(n, ast.FunctionDef) and n.name == function]
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            lines = lines[first - 1 : node.end_lineno]
        text = "\n".join(lines)
        fenced = f"```{'python' if file.endswith('.py') else 'toml'}\n{text}\n```"
        display({"text/markdown": fenced, "text/plain": text}, raw=True)

    def run(self, script: str, *arguments: object, env: Variables = None) -> None:
        """Do what `python SCRIPT ARGUMENTS` does, without the wait for a new Python to start."""
        command = [script, *map(str, arguments)]
        with self.entered(env), patch.object(sys, "argv", command), redirect_stderr(sys.stdout):
            try:
                runpy.run_path(str(self.folder / script), run_name="__main__")
            except SystemExit as ending:
                if ending.code:
                    print(f"Exit status: {ending.code}")

    def sql(self, statement: str, env: Variables = None) -> pd.DataFrame | None:
        """Run SQL in the dataset that the job would load, with the same variables."""
        with self.entered(env), TemporaryDirectory() as scratch:
            name = dlt.config.get("job.dataset", str) or f"{__import__('source').NAME}_data"
            environment = dlt.config["job.environment"]
            reader = dlt.pipeline("reader", scratch, destination=environment, dataset_name=name)
            with reader.sql_client() as database, database.execute_query(statement) as cursor:
                is_query = statement.lstrip().upper().startswith(("SELECT", "WITH", "FROM"))
                return cursor.df() if is_query else None

    @contextmanager
    def entered(self, env: Variables = None) -> Iterator[None]:
        """Use the project's folder, settings and modules, and leave the kernel as it was."""
        variables = {name: text for name, text in os.environ.items() if name not in BARE_NAMES}
        variables |= {"DLT_PROJECT_DIR": str(self.folder), **(env or {})}
        on_terminate, modules = signal.getsignal(signal.SIGTERM), set(sys.modules)
        forget_active_pipeline()
        with (
            dlt_settings_restored(),
            chdir(self.folder),
            patch.dict(os.environ, variables, clear=True),
            patch.object(sys, "path", [str(self.folder), *sys.path]),
            patch.object(sys, "dont_write_bytecode", True),
            patch.object(logging.getLogger("dlt"), "filters", []),
            patch.object(run_context, "global_dir", lambda: str(self.folder / ".state")),  # not ~
        ):
            try:
                run_context.switch_context(str(self.folder))
                yield
            finally:
                signal.signal(signal.SIGTERM, on_terminate)
                for name in set(sys.modules) - modules:
                    file = getattr(sys.modules[name], "__file__", None)
                    if file and Path(file).is_relative_to(self.folder):
                        del sys.modules[name]
