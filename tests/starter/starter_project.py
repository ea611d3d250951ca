"""A project made by `dlt-course new`, run as a scheduler would: a process, and the environment."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import requests

from dlt_course.commands.new import create
from postgres import on_postgres
from support import query

TOKEN = "billing-Zq81x/secret+token"


class Project:
    def __init__(self, folder, sandbox, postgres=None, invoices=30):
        create(folder)
        self.folder, self.sandbox, self.postgres = folder, sandbox, postgres
        sandbox.call("PUT", "/billing/account", {"invoices": invoices, "token": TOKEN})
        self.env = os.environ | {
            "SOURCES__API__BASE_URL": sandbox.url,
            "SOURCES__API__TOKEN": TOKEN,
            "JOB__WEBHOOK_URL": f"{sandbox.url}/webhook",
            "RUNTIME__REQUEST_BACKOFF_FACTOR": "0",
        }
        del self.env["RUNTIME__DLTHUB_TELEMETRY"]  # the project must switch it off by itself
        if postgres:
            self.env |= {"JOB__ENVIRONMENT": "prod", "DESTINATION__PROD__CREDENTIALS": postgres}

    def start(self, *arguments, kill_at=None, **env):
        killer = [Path(__file__).with_name("kill_at.py"), kill_at] if kill_at else []
        return subprocess.Popen(
            [sys.executable, *killer, self.folder / "pipeline.py", *arguments],
            cwd=self.folder.parent,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run(self, *arguments, status=0, **env):
        process = self.start(*arguments, **env)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def kill(self, pattern):
        assert self.start(kill_at=pattern).communicate()[0].endswith("killed\n")

    @contextmanager
    def waiting_for_the_api(self):
        """A run that holds its locks, and is stuck in its first request."""
        self.sandbox.take_requests()
        self.sandbox.set_faults({"path": "/billing/invoices", "delay": 30})
        with self.start() as process:
            try:
                while not self.sandbox.take_requests():
                    assert process.poll() is None, process.stdout.read()
                    time.sleep(0.05)
                yield process
            finally:
                process.kill()

    def change(self, **changes):
        return self.sandbox.call("POST", "/billing/changes", changes)

    def query(self, sql):
        if self.postgres:
            return on_postgres(self.postgres, sql)
        return query(self.folder / "dev.duckdb", sql)

    def history(self, column="status"):
        sql = f"SELECT {column} FROM billing_data_history.runs ORDER BY started_at"
        return [value for (value,) in self.query(sql)]

    def alerts(self):
        return [message["text"] for message in self.sandbox.call("GET", "/inbox")]

    def files_holding(self, text):
        files = [path for path in (self.folder / ".state").rglob("*") if path.is_file()]
        return [path for path in files if text.encode() in path.read_bytes()]

    def at_source(self):
        rows, params = [], {"limit": 1000}
        while True:
            page = requests.get(
                f"{self.sandbox.url}/billing/invoices",
                params,
                headers={"Authorization": f"Bearer {TOKEN}"},
            ).json(parse_float=Decimal)
            rows += page["data"]
            if not page["has_more"]:
                return sorted((row for row in rows if not row["deleted"]), key=lambda r: r["id"])
            params |= {"since": rows[-1]["updated_at"], "after_id": rows[-1]["id"]}

    def assert_right(self):
        """The tables equal the source, value for value, and no copy of a row is left over."""
        rows = self.at_source()
        invoices = """SELECT id, updated_at, reference, status, total, note, customer__name,
            customer__postcode FROM billing_data.invoices ORDER BY id"""
        assert self.query(invoices) == [
            (row["id"], datetime.fromisoformat(row["updated_at"]))
            + (row["reference"], row["status"], row["total"], row["note"])
            + (row["customer"]["name"], row["customer"]["postcode"])
            for row in rows
        ]
        lines = """SELECT id, item, quantity, price FROM billing_data.invoices__lines AS l
            LEFT JOIN billing_data.invoices AS i ON l._dlt_parent_id = i._dlt_id
            ORDER BY id, _dlt_list_idx"""
        assert self.query(lines) == [
            (row["id"], *line.values()) for row in rows for line in row["lines"]
        ]
        assert self.query("SELECT id FROM billing_data_staging.invoices") == []
        assert list(self.folder.glob(".state/**/*_jobs/*")) == []
