"""Pictures that show offline, in a notebook that is untrusted or was uploaded alone."""

import json
import os
import struct
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython import get_ipython
from IPython.display import display
from pygraphviz import AGraph

from helpers.paths import IMAGES, NOTEBOOKS

if TYPE_CHECKING:
    import pandas as pd
    from dlt import Schema

_FONT = "DejaVu Sans"
_HEADER, _DLT_COLUMN, _NEW = "#1f4e79", "#6b6b6b", "#ffe9a8"
_SCREEN_DPI, _DRAWN_DPI = 80, 160


@cache
def _use_bundled_fonts() -> None:
    """Point Graphviz at matplotlib's fonts: a bare system has none."""
    import matplotlib

    folder = Path(matplotlib.get_cachedir(), "dlt-course-fonts")
    folder.mkdir(exist_ok=True)
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    settings = f"<dir>{escape(str(fonts))}</dir><cachedir>{escape(str(folder))}</cachedir>"
    draft = folder / f"{os.getpid()}.conf"
    draft.write_text(f"<fontconfig>{settings}</fontconfig>", encoding="utf-8")
    os.environ["FONTCONFIG_FILE"] = str(draft.replace(folder / "fonts.conf"))


@contextmanager
def _native_warnings_hidden() -> Iterator[None]:
    """Fontconfig complains about the system's settings, straight to the process's stderr."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def as_png(graph: AGraph) -> bytes:
    """Draw a Graphviz graph as a PNG, sharp on dense screens and legible on dark themes."""
    _use_bundled_fonts()
    graph.graph_attr.update(dpi=_DRAWN_DPI, bgcolor="white", pad=0.15)
    with _native_warnings_hidden():
        return graph.draw(format="png", prog="dot")


def show_graph(graph: AGraph, alt: str) -> None:
    png = as_png(graph)
    (pixels,) = struct.unpack(">I", png[16:20])
    metadata = {"image/png": {"width": pixels * _SCREEN_DPI // _DRAWN_DPI, "alt": alt}}
    display({"image/png": png, "text/plain": alt}, metadata=metadata, raw=True)


def alt_text(output_metadata: Mapping[str, Any], cell_metadata: Mapping[str, Any]) -> str:
    """A diagram carries its alt text with it. A chart's is in its cell's metadata."""
    of_chart = cell_metadata.get("mystnb", {}).get("image", {})
    return output_metadata.get("image/png", {}).get("alt") or of_chart.get("alt", "")


@cache
def _metadata_by_cell() -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for path in NOTEBOOKS.glob("*.ipynb"):
        with suppress(OSError, ValueError, KeyError, TypeError):  # then it is not a lesson
            cells = json.loads(path.read_bytes())["cells"]
            found |= {cell["id"]: cell["metadata"] for cell in cells}
    return found


def _with_alt_text(message: dict[str, Any]) -> dict[str, Any]:
    """JupyterLab drops a PNG's alt text, so send it each picture as HTML too.

    Only an editor names the cell that it runs, so the stored lessons hold each picture once.
    """
    data, metadata = (message["content"].get(key, {}) for key in ("data", "metadata"))
    if "image/png" not in data or "text/html" in data:
        return message
    cell_id = get_ipython().get_parent().get("metadata", {}).get("cellId")
    if cell_id and (alt := alt_text(metadata, _metadata_by_cell().get(cell_id, {}))):
        png = data["image/png"]
        source = f"data:image/png;base64,{png if isinstance(png, str) else b64encode(png).decode()}"
        width = metadata.get("image/png", {}).get("width", "")
        data["text/html"] = f'<img src="{source}" alt="{escape(alt)}" width="{width}">'
    return message


if hasattr(_publisher := getattr(get_ipython(), "display_pub", None), "register_hook"):
    _publisher.register_hook(_with_alt_text)  # type: ignore[union-attr]


def show_diagram(name: str) -> None:
    """Draw `images/<name>.dot`. The graph's `comment` is its alt text."""
    graph = AGraph(string=(IMAGES / f"{name}.dot").read_text(encoding="utf-8"))
    show_graph(graph, graph.graph_attr["comment"])


def schema_graph(
    schema: "Schema", since: "Schema | None" = None, dlt_tables: bool = False
) -> AGraph:
    """A box for each table, and an arrow from each child table to its parent."""
    graph = AGraph(directed=True, rankdir="RL", nodesep=0.15, ranksep=0.9, splines="line")
    graph.node_attr.update(shape="plain", fontname=_FONT, fontsize=11)
    graph.edge_attr.update(color=_HEADER)
    for name, table in schema.tables.items():
        columns = schema.get_table_columns(name)
        if not columns or (name.startswith("_dlt") and not dlt_tables):
            continue
        known = columns if since is None else since.tables.get(name, {}).get("columns", {})
        rows = "".join(_column_row(column, key not in known) for key, column in columns.items())
        title = f'<font color="white"><b>{escape(name)}</b></font>'
        graph.add_node(
            name,
            label=f'<<table border="1" color="{_HEADER}" cellborder="0" cellspacing="0">'
            f'<tr><td colspan="2" bgcolor="{_HEADER}">{title}</td></tr>{rows}</table>>',
        )
        if parent := table.get("parent"):
            graph.add_edge(name, parent, tailport="_dlt_parent_id:w", headport="_dlt_id:e")
    graph.add_subgraph([name for name in graph if not graph.out_degree(name)], rank="sink")
    return graph


def _column_row(column: Mapping[str, Any], is_new: bool) -> str:
    name = escape(column["name"]) + (" <b>(primary key)</b>" if column.get("primary_key") else "")
    ink = _DLT_COLUMN if column["name"].startswith("_dlt") else "black"
    port = column["name"]
    left = f'port="{port}"' if port == "_dlt_parent_id" else ""
    right = f'port="{port}"' if port == "_dlt_id" else ""
    style = f'align="left" bgcolor="{_NEW if is_new else "white"}"><font color="{ink}"'
    return (
        f"<tr><td {left} {style}>{name}  </font></td>"
        f"<td {right} {style}>{column['data_type']}</font></td></tr>"
    )


def show_schema(schema: "Schema", since: "Schema | None" = None, dlt_tables: bool = False) -> None:
    """Draw a schema. Columns that `since`, an earlier `schema.clone()`, lacks are highlighted."""
    graph = schema_graph(schema, since, dlt_tables)
    links = "".join(f"; {child} is a child of {parent}" for child, parent in sorted(graph.edges()))
    show_graph(graph, f"Schema with tables {', '.join(sorted(graph.nodes()))}{links}")


def side_by_side(tables: Mapping[str, "pd.DataFrame"]) -> None:
    """Show small DataFrames next to each other, each under its title."""
    box = '<div style="display: inline-block; vertical-align: top; margin-right: 2em">'
    html = "".join(
        f"{box}<b>{escape(title)}</b>{table.to_html(index=False, border=0)}</div>"
        for title, table in tables.items()
    )
    text = "\n\n".join(
        f"{title}\n{table.to_string(index=False)}" for title, table in tables.items()
    )
    display({"text/html": html, "text/plain": text}, raw=True)
