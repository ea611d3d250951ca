"""Keeping a lesson's dlt apart from the learner's own settings and pipelines."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from helpers.privacy import NO_TELEMETRY

STATE = "dlt_state"
# dlt reads SECTION__NAME, and tries each bare NAME too.
_DLTS_VARIABLES = re.compile(
    r"[^_].*__.+|DLT_\w+|CREDENTIALS|BUCKET_URL|LAYOUT|WORKERS|NAMING|PROGRESS|REFRESH|DEV_MODE"
    r"|PIPELINES_DIR|LOADER_FILE_FORMAT|REPLACE_STRATEGY|(DATASET|DESTINATION|STAGING|PIPELINE)_NAME"
    r"|(DESTINATION|STAGING)_TYPE|DATASET_NAME_LAYOUT|(IMPORT|EXPORT)_SCHEMA_PATH"
)


def point_dlt_at(folder: Path) -> None:
    for name in list(filter(_DLTS_VARIABLES.fullmatch, os.environ)):
        del os.environ[name]
    os.environ.update(NO_TELEMETRY, DLT_PROJECT_DIR=str(folder), DLT_DATA_DIR=str(folder / STATE))
    (folder / ".dlt").mkdir(exist_ok=True)
    for name in ("config.toml", "secrets.toml"):  # without them dlt asks Colab, and may time out
        (folder / ".dlt" / name).touch()

    from dlt.common.configuration.container import Container
    from dlt.common.configuration.specs import PluggableRunContext
    from dlt.common.runtime.run_context import RunContext

    forget_active_pipeline()
    context = RunContext(str(folder))
    context._global_dir = str(folder / ".dlt")  # in place of ~/.dlt, which has no setting
    Container()[PluggableRunContext].reload(context)


@contextmanager
def dlt_settings_restored() -> Iterator[None]:
    """Afterwards dlt reads its earlier files again, so restore the variables inside this block."""
    from dlt.common.configuration.container import Container
    from dlt.common.configuration.specs import PluggableRunContext

    earlier = Container()[PluggableRunContext].context
    try:
        yield
    finally:
        forget_active_pipeline()
        Container()[PluggableRunContext].reload(earlier)


def forget_active_pipeline() -> None:
    from dlt.common.configuration.container import Container
    from dlt.common.pipeline import PipelineContext

    if Container()[PipelineContext].is_active():
        Container()[PipelineContext].deactivate()
