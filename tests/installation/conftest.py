import shutil

import pytest
from machine import Machine

from helpers.paths import COURSE


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    shutil.rmtree(machine.prefix, ignore_errors=True)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    builder = Machine(tmp_path_factory.mktemp("build"))
    builder.run("uv", "build", "--out-dir", ".", COURSE)
    return next(builder.folder.glob("*.whl"))
