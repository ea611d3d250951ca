"""Settings shared by the tests and by nbval's runs of the notebooks."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from helpers.privacy import NO_TELEMETRY

GUARD = Path(__file__).parent / "tests" / "offline_guard"


def pytest_configure(config):
    scratch = Path(tempfile.mkdtemp(prefix="dlt-course-tests-"))
    config.add_cleanup(lambda: shutil.rmtree(scratch, ignore_errors=True))
    for setting in ("COURSE_API_URL", "COURSE_BOOKS_FILE", "COURSE_URL", "POSTGRES_URL"):
        os.environ.pop(setting, None)
    os.environ.update(
        NO_TELEMETRY,
        COURSE_HOME=str(scratch / "home"),
        DLT_DATA_DIR=str(scratch / "dlt"),
        OFFLINE_GUARD_LOG=str(scratch / "connections.log"),
        PYTHONPATH=str(GUARD),
    )


def pytest_ignore_collect(collection_path):
    # The appendix has its own environment; tests/test_appendix.py builds it.
    return collection_path.name.startswith("appendix_") or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.suffix == ".ipynb":  # a notebook's cells share a kernel, so one worker
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    # Dagster copies SIGINT's handler to SIGTERM. In a background job that is "ignore", which
    # every process that a later test starts would inherit.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    result = yield
    log = Path(os.environ["OFFLINE_GUARD_LOG"])
    if log.exists():
        attempts = log.read_text(encoding="utf-8")
        log.unlink()
        pytest.fail(f"A connection beyond loopback was attempted:\n{attempts}")
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which FAIL_ON_SKIP forbids: {report.longrepr}"
    return report
