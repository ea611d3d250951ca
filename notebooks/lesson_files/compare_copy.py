"""Comparing a table with its copy, value by value."""

from typing import Any

import dlt
import sqlalchemy as sa
from dlt.common import json


def differences(engine: sa.Engine, pipeline: dlt.Pipeline, table: str, key: str) -> dict[Any, str]:
    """The key of each row in which the two disagree, with what is wrong. Both must fit in memory.

    A value may have been copied as itself, as JSON, or as the text that the source writes for it.
    """
    source = sa.Table(table, sa.MetaData(), autoload_with=engine)
    names = source.columns.keys()
    at, width = names.index(key), len(names)
    query = sa.select(source, *(sa.cast(column, sa.Text).label(None) for column in source.columns))
    with engine.connect() as connection:
        originals = {str(row[at]): row for row in connection.execute(query)}

    respelled = pipeline.default_schema.naming.normalize_path
    copies = pipeline.dataset().table(respelled(table)).select(*map(respelled, names)).fetchall()
    found, seen = {}, set()
    for copy in copies:
        original = originals.get(str(copy[at]))
        if str(copy[at]) in seen:
            found[copy[at]] = "twice in the copy"
        elif original is None:
            found[copy[at]] = "only in the copy"
        elif not all(map(_is_same, original[:width], original[width:], copy)):
            found[copy[at]] = "different"
        seen.add(str(copy[at]))
    found |= {row[at]: "only in the source" for text, row in originals.items() if text not in seen}
    return dict(sorted(found.items(), key=lambda item: (len(str(item[0])), str(item[0]))))


def _is_same(original: Any, as_text: str | None, copy: Any) -> bool:
    if isinstance(copy, memoryview):
        copy = bytes(copy)
    if copy in (original, as_text) or (copy != copy and original != original):  # NaN is not itself
        return True
    if isinstance(original, dict | list):
        return json.loads(json.dumps(original)) == (_parsed(copy) if type(copy) is str else copy)
    return False


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
