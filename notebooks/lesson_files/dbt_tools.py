"""What lesson 14 needs around its dbt project."""

import sys
from pathlib import Path

from dlt.common.runners import Venv
from pygraphviz import AGraph

from helpers import show_graph

COLOURS = {"source": "#fff6dc", "seed": "#e8f0f8", "model": "#e3f3e6"}


def copy_project(shipped: Path, folder: str) -> None:
    """The copy can be edited, even where the course's own files are read-only."""
    for file in shipped.rglob("*.*"):
        copy = folder / file.relative_to(shipped)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())


def show_lineage(manifest: dict[str, dict]) -> None:
    graph = AGraph(directed=True, rankdir="LR")
    graph.node_attr.update(shape="box", style="filled,rounded", fontname="DejaVu Sans", fontsize=11)
    for key, node in sorted((manifest["sources"] | manifest["nodes"]).items()):
        if (kind := node["resource_type"]) in COLOURS:
            graph.add_node(key, label=f"{node['name']}\n({kind})", fillcolor=COLOURS[kind])
            graph.add_edges_from((parent, key) for parent in manifest["parent_map"][key])
    show_graph(
        graph, "Lineage: employees lead to department_60, and the news feeds to daily_clicks."
    )


def this_environment() -> Venv:
    """The kernel's Python environment. Left to itself, dlt starts the first python on the PATH."""
    return Venv.restore(sys.prefix) if sys.prefix != sys.base_prefix else Venv.restore_current()
