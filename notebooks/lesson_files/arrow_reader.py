"""Reads JSON Lines into Arrow, with the names and types that dlt would give to dicts.

Lesson 18's recipe needs this file beside it. It uses nothing else from the course.
"""

import json
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import dlt
import pyarrow as pa
import pyarrow.compute as pc
from dlt.common.schema.detections import is_iso_timestamp
from pyarrow.json import ParseOptions, ReadOptions, read_json

PAGE_BYTES = 8_000_000
LONG_LINE = 900_000  # Arrow's parser cannot take a record of about a megabyte
LINKS = {"_dlt_id", "_dlt_load_id", "_dlt_root_id", "_dlt_parent_id", "_dlt_list_idx"}

Columns = dict[str, pa.Array]


def read_pages(path: str | Path, key: str) -> Iterator[pa.StructArray]:
    """The file's records, a few megabytes at a time. Each must have the field `key`."""
    pages = _pages(path, key)
    with ThreadPoolExecutor(1) as background:  # parses the next page while dlt writes this one
        coming = background.submit(next, pages, None)
        while (page := coming.result()) is not None:
            coming = background.submit(next, pages, None)
            yield page
    pa.default_memory_pool().release_unused()  # leaves the memory to the database


def columns_and_lists(
    records: pa.Array, table: str, doubles: Collection[str] = ()
) -> tuple[Columns, Columns]:
    """The columns of a table, and its lists, by name. Call it from inside a resource.

    A column keeps the type that dlt knows for it, and is a double if `doubles` has "table.column".
    """
    schema = dlt.current.source_schema()
    stored = schema.tables.get(schema.naming.normalize_path(table), {}).get("columns", {})
    if not pa.types.is_struct(records.type):  # the items of a plain list, or of a list of lists
        label = "list" if pa.types.is_list(records.type) else "value"
        records = pa.StructArray.from_arrays([records], [label])
    columns: Columns = {}
    lists: Columns = {}
    for name, values in _fields(records):
        try:
            if name in columns or name in lists or name in LINKS:
                raise ValueError("two fields would get that name")
            if not pa.types.is_list(values.type):
                known = stored.get(schema.naming.normalize_path(name), {}).get("data_type")
                columns[name] = _typed(values, "double" if f"{table}.{name}" in doubles else known)
            elif len(values.flatten()):
                lists[name] = values
        except (ValueError, pa.ArrowException) as error:
            raise ValueError(f"Cannot load {table}.{name}: {error}") from None
    return columns, lists


def _pages(path: str | Path, key: str) -> Iterator[pa.StructArray]:
    types = ParseOptions(pa.schema([]), unexpected_field_behavior="error")
    with Path(path).open("rb") as file:
        while text := file.read(PAGE_BYTES) + file.readline():
            try:
                page = _parse(text, types)
            except pa.ArrowInvalid as error:
                if (fault := _bad_line(text)) or max(map(len, text.split(b"\n"))) < LONG_LINE:
                    raise ValueError(f"Cannot read {path}: {fault or error}") from None
                page = _parse_slowly(text)
            if len(page) and (key not in page.column_names or page[key].null_count):
                raise ValueError(f"A record in {path} has no {key!r}")
            yield from (batch.to_struct_array() for batch in page.combine_chunks().to_batches())


def _parse(text: bytes, types: ParseOptions) -> pa.Table:
    """Tries the types of the page before. If they do not fit, it updates them."""
    buffer, halves = pa.py_buffer(text), ReadOptions(block_size=len(text) // 2 + 1)
    try:
        return read_json(buffer, halves, types)
    except pa.ArrowInvalid:
        # One block, as Arrow cannot join the guesses of two when a nested field is null in one.
        guess = read_json(buffer, ReadOptions(block_size=len(text))).schema
        types.explicit_schema = pa.schema(_dates_as_text(pa.struct(guess)))
        return read_json(buffer, halves, types)


def _parse_slowly(text: bytes) -> pa.Table:
    """Through Python, whose values Arrow may bend to fit, so each column is checked."""
    records = [json.loads(line) for line in text.split(b"\n") if line.strip()]
    columns = {}
    for name in dict.fromkeys(name for record in records for name in record):
        values = [record.get(name) for record in records]
        with suppress(pa.ArrowException):
            columns[name] = pa.array(values)
        if name not in columns or _no_nulls(columns[name].to_pylist()) != _no_nulls(values):
            raise ValueError(f"The field {name!r} does not keep to one type")
    return pa.table(columns)


def _no_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _no_nulls(inner) for name, inner in value.items() if inner is not None}
    return list(map(_no_nulls, value)) if isinstance(value, list) else value


def _dates_as_text(kind: pa.DataType) -> pa.DataType:
    """Arrow takes "2024-01-01" for a timestamp, and older releases miscount nulls of no type."""
    if pa.types.is_struct(kind):
        return pa.struct({field.name: _dates_as_text(field.type) for field in kind})
    if pa.types.is_list(kind):
        return pa.list_(_dates_as_text(kind.value_type))
    return pa.string() if kind in (pa.timestamp("s"), pa.null()) else kind


def _fields(records: pa.StructArray, prefix: str = "") -> Iterator[tuple[str, pa.Array]]:
    """Each field that holds a value. A nested object's fields get names such as cover__width."""
    naming = dlt.current.source_schema().naming
    for field, values in zip(records.type, records.flatten(), strict=True):
        name = prefix + naming.normalize_path(field.name.strip() or "_empty")
        if pa.types.is_struct(field.type):
            yield from _fields(values, f"{name}__")
        elif values.null_count < len(values):
            yield name, values


def _typed(values: pa.Array, known: str | None) -> pa.Array:
    """As in dlt, a new column is a timestamp if its first value is a date with a time."""
    first = values.drop_null()[0].as_py()
    if (known or is_iso_timestamp(type(first), first)) == "timestamp":
        with_time = pc.replace_substring_regex(values, r"^.{10}$", r"\0T00:00")
        with_offset = pc.replace_substring_regex(with_time, r"^.{11}[\d:.]+$", r"\0Z")
        return with_offset.cast(pa.timestamp("us", "UTC"))
    if not known and type(first) is float and pc.max(pc.abs(values)).as_py() >= 2**53:
        raise ValueError("a number is too big to keep exactly. If it may be rounded, see DOUBLES")
    return values.cast(pa.float64()) if known == "double" and type(first) is int else values


def _bad_line(text: bytes) -> str | None:
    """Arrow shows neither a broken line nor the field of a huge integer, so Python looks."""

    def refuse_huge(record: dict[str, Any]) -> dict[str, Any]:
        for name, value in record.items():
            items = value if isinstance(value, list) else [value]
            if any(type(item) is int and not -(2**63) <= item < 2**63 for item in items):
                raise ValueError(f"{name!r} holds an integer beyond 64 bits")
        return record

    for line in filter(bytes.strip, text.split(b"\n")):
        try:
            if not isinstance(json.loads(line, object_hook=refuse_huge), dict):
                raise ValueError("not a JSON object")
        except ValueError as error:
            return f"{getattr(error, 'msg', error)}, in the line that starts {line[:80]!r}"
    return None
