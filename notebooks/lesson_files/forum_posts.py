"""Experiments on the practice API's forum: starting one, and judging its table of posts."""

import dlt

from helpers.services import Sandbox


def new_experiment(sandbox: Sandbox, name: str) -> dlt.Pipeline:
    """Undo the forum's faults and changes, empty its log of requests, and make a pipeline."""
    sandbox.set_faults()
    sandbox.call("POST", "/forum/reset")
    sandbox.take_requests()
    return dlt.pipeline(name, destination="duckdb", dataset_name="forum_data")


def compare(sandbox: Sandbox, pipeline: dlt.Pipeline, table: str) -> dict[str, list[int]]:
    """The ids of the posts that the table lacks, holds with an old text, or should not hold."""
    posts = sandbox.call("GET", "/forum/export")["posts"]
    in_forum = {post["id"]: post["text"] for post in posts}
    in_table = dict(pipeline.dataset().table(table).select("id", "text").fetchall())
    in_both = in_forum.keys() & in_table.keys()
    return {
        "missing": sorted(in_forum.keys() - in_both),
        "stale": sorted(number for number in in_both if in_table[number] != in_forum[number]),
        "left over": sorted(in_table.keys() - in_both),
    }
