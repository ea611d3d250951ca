"""The dbt project in the current folder, made ready for Dagster without going online."""

import shutil
import sysconfig
from importlib.metadata import version
from pathlib import Path

from dagster_dbt import DbtCliResource
from dbt.cli.main import dbtRunner
from packaging.version import Version


class OfflineDbt(DbtCliResource):
    """At work, use the plain DbtCliResource. It runs `dbt --version`, which asks PyPI."""

    @property
    def _cli_version(self) -> Version:
        return Version(version("dbt-core"))


def parse_project() -> Path:
    """Run `dbt parse`, and return the manifest that it writes."""
    parsed = dbtRunner().invoke(["parse", "--log-level", "none", "--log-level-file", "none"])
    if parsed.exception:
        raise parsed.exception
    return Path("target/manifest.json")


program = shutil.which("dbt", path=sysconfig.get_path("scripts")) or "dbt"
dbt_cli = OfflineDbt(project_dir=str(Path.cwd()), dbt_executable=program)
