import ast

import pytest

from helpers.paths import COURSE

LAYERS = ["dlt_course", "helpers", "practice_api"]


@pytest.mark.parametrize("package", LAYERS[1:])
def test_imports_go_one_way(package):
    nodes = [
        n for p in (COURSE / package).rglob("*.py") for n in ast.walk(ast.parse(p.read_bytes()))
    ]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    assert not {name.split(".")[0] for name in names} & set(LAYERS[: LAYERS.index(package)])
