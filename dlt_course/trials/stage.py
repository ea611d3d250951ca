"""One trial's nights, and the rule that judges each of them."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Timer
from typing import Generic, TypeVar

import duckdb

from dlt_course.trials import machine, tables
from dlt_course.trials.model import Failed, Project, Row, Rows, Source, Table
from dlt_course.trials.process import run_script

S = TypeVar("S", bound=Source)


@dataclass(frozen=True)
class Setup:
    """What all the trials of one command share."""

    project: Project
    code: Path  # a copy of the learner's folder, so that an edit meanwhile changes nothing
    python: Path
    seconds: float
    cancelled: Event = field(default_factory=Event)


@dataclass
class Stage(Generic[S]):
    setup: Setup
    folder: Path
    source: S
    story: list[str] = field(default_factory=list)
    nights: int = 0
    source_env: dict[str, str] = field(default_factory=dict)
    compared: tuple[Table, ...] = field(init=False)  # a trial may change what is compared

    def __post_init__(self) -> None:
        self.compared = self.setup.project.tables

    @property
    def database(self) -> Path:
        return self.folder / "trial.duckdb"

    @property
    def log(self) -> Path:
        return self.folder / f"night-{self.nights}.log"

    def tell(self, event: str) -> None:
        self.story.append(event)

    def calm_night(self) -> None:
        """The run must exit 0, and the tables must be right."""
        if status := self._run():
            raise Failed(f"Nothing was wrong that night, so the run should exit 0, not {status}.")
        self._judge(self.source.rows())

    def rough_night(self) -> None:
        """The run may fail if it loses no row. If it exits 0, the tables must be right."""
        before = self.source.rows()
        held = {table.name: self.read(table) for table in self.compared}
        if self._run() == 0:
            self._judge(before)
            return
        now = self.source.rows()
        for table in self.compared:
            gone = set(tables.by_key(table, held[table.name]))
            gone -= tables.by_key(table, self.read(table)).keys()
            wanted = tables.by_key(table, now[table.name])
            if lost := [row for key, row in wanted.items() if key in gone]:
                lines = tables.differences(table, lost, [], set())
                raise Failed("The run may fail, but it lost rows that were loaded before.", *lines)

    def killed_night(self, kill_when: Callable[[], bool]) -> None:
        """Only a run that gets to exit 0 is judged: the next night shows what a kill did."""
        if self._run(kill_when) == 0:
            self._judge(self.source.rows())

    def locked_night(self) -> None:
        with duckdb.connect(self.database, read_only=True) as reader:
            leaving = Timer(self.setup.seconds / 4, reader.close)  # a patient run gets its turn
            leaving.start()
            try:
                status = self._run()
            finally:
                leaving.cancel()
        if status == 0:
            self._judge(self.source.rows())

    def new_machine(self) -> None:
        shutil.rmtree(self.folder / "machine", ignore_errors=True)
        machine.install(self.setup.code, self.folder / "machine")

    def database_mark(self) -> list[tuple[int, int]]:
        """Changes whenever the database is written to."""
        try:
            files = [path.stat() for path in self.folder.glob(f"{self.database.name}*")]
        except FileNotFoundError:
            return []
        return [(file.st_size, file.st_mtime_ns) for file in files]

    def read(self, table: Table) -> list[Row]:
        return tables.read(self.database, self.setup.project.dataset, table)

    def forbid(self, secret: str) -> None:
        files = sorted(path for path in self.folder.rglob("*") if path.is_file())
        if leaks := [path for path in files if secret.encode() in path.read_bytes()]:
            names = [f"  {path.relative_to(self.folder).as_posix()}" for path in leaks[:5]]
            raise Failed(f"The secret {secret} can be read in:", *names)

    def _run(self, kill_when: Callable[[], bool] | None = None) -> int | None:
        self.nights += 1
        setup, here = self.setup, self.folder / "machine"
        env = machine.environment(here, self.database, setup.project.dataset) | self.source_env
        script, ending = here / "project" / "pipeline.py", "was stopped"
        try:
            status = run_script(
                script, setup.python, env, self.log, setup.seconds, setup.cancelled, kill_when
            )
            ending = "was killed" if status is None else f"exited {status}"
            if status and status < 0:
                ending = f"crashed with signal {-status}"
            return status
        finally:
            events = [*self.source.end_night(), f"The run {ending}."]
            self.tell(f"Night {self.nights}: {' '.join(events)}")

    def _judge(self, before: Rows) -> None:
        """A row that changed during the run may wait for the next."""
        now, lines = self.source.rows(), []
        for table in self.compared:
            old, new = (tables.by_key(table, rows[table.name]) for rows in (before, now))
            changed = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
            lines += tables.differences(table, now[table.name], self.read(table), changed)
        if lines:
            raise Failed("The run exited 0, but the tables differ from the source.", *lines)
