"""The checks of lesson 22. Each is named after the answer that it judges."""

from collections.abc import Callable
from typing import Any

import dlt
from dlt.sources.rest_api import rest_api_source

from helpers import new_sandbox, trial_pipeline
from text_search import places_holding

Row = dict[str, Any]


class _Site:
    def __init__(self) -> None:
        self.step_ids = {1: [11, 12], 2: [21], 3: [31], 4: [41], 5: [51], 6: [61]}
        self.versions = {number: number for number in self.step_ids}
        self.vanishing: int | None = None
        self.is_down = False
        self.asked: list[int] = []

    def change(self, recipe_id: int, step_ids: list[int] | None) -> None:
        self.versions[recipe_id] = max(self.versions.values()) + 1
        if step_ids is None:
            del self.step_ids[recipe_id]
        else:
            self.step_ids[recipe_id] = step_ids

    def recipes(self, since: int) -> list[Row]:
        return [
            {"id": number, "version": version, "removed": number not in self.step_ids}
            for number, version in sorted(self.versions.items(), key=lambda item: item[1])
            if version >= since
        ]

    def steps(self, recipe_id: int) -> list[Row]:
        self.asked.append(recipe_id)
        if self.is_down:
            raise ConnectionError("The site is down")
        if recipe_id == self.vanishing and recipe_id in self.step_ids:
            self.change(recipe_id, None)
        if recipe_id not in self.step_ids:
            raise LookupError(f"Recipe {recipe_id} has been removed")
        return [{"id": number, "text": "Stir"} for number in self.step_ids[recipe_id]]


def _column(pipeline: dlt.Pipeline, table: str, column: str = "id") -> list[Any]:
    with pipeline.sql_client() as client:
        return [
            row[0] for row in client.execute_sql(f"SELECT {column} FROM {table} ORDER BY 1") or []
        ]


def load_recipes(answer: Callable[[dlt.Pipeline, _Site], object]) -> None:
    """A recipe and its steps are one record, and only a removal becomes a tombstone."""
    site, trial = _Site(), trial_pipeline()
    answer(trial, site)
    assert trial.schema_names and {"recipes", "recipes__steps"} <= set(trial.dataset().tables), (
        "Load the table recipes, with each recipe's steps in a list called steps inside it."
    )
    assert len(_column(trial, "recipes__steps")) == 7, "The first run must load all 7 steps."

    for recipe_id, step_ids in [(1, [12, 13]), (2, []), (3, None), (4, [41, 42])]:
        site.change(recipe_id, step_ids)
    site.vanishing, site.asked = 4, []
    answer(trial, site)
    recipes = _column(trial, "recipes")
    assert 5 not in site.asked, "It asked for the steps of an unchanged recipe. Add a cursor."
    assert len(recipes) == len(set(recipes)), "A recipe is there twice. Merge on id."
    assert 3 not in recipes, "A removed recipe stayed. Load its tombstone, with hard_delete."
    assert 4 not in recipes, "A recipe that vanished in mid-run stayed. Make it a tombstone."
    assert recipes == [1, 2, 5, 6], f"The site has recipes 1, 2, 5 and 6, but you have {recipes}."
    steps = _column(trial, "recipes__steps")
    assert steps == [12, 13, 51, 61], f"The site has steps 12, 13, 51 and 61, but you have {steps}."

    site.change(5, [51, 52])
    site.is_down = True
    try:
        answer(trial, site)
    except Exception:
        return
    raise AssertionError("The site was down, and the job succeeded. Catch only LookupError.")


def backfill_endpoint(answer: Callable[[str, str], Row]) -> None:
    """dlt knows both ends of the range, and so does the forum."""
    first, end = "2025-05-03T09:00:00Z", "2025-05-10T09:00:00Z"
    endpoint = answer(first, end)
    assert isinstance(endpoint, dict), "Return the endpoint's dict."
    own, trial = new_sandbox(), trial_pipeline()
    own.set_faults({"after": 20, "status": 410})  # ends an endless loop
    kept: list[int] = []

    def note(topic: Row) -> Row:
        kept.append(topic["id"])
        return topic

    config: Any = {
        "client": {"base_url": f"{own.url}/forum"},
        "resources": [{"name": "topics", "endpoint": endpoint}],
    }
    topics = rest_api_source(config).resources["topics"]
    trial.extract(topics | dlt.transformer(lambda page: list(map(note, page)), name="kept"))
    asked = own.take_requests()[0]["params"]
    assert asked.get("since") == first, "The forum must get first as since. Set start_param."
    assert asked.get("before") == end, (
        "The forum must get end as before. Set end_value, and end_param too."
    )
    assert kept == [3, 4, 5, 6, 7, 8, 9], (
        f"Topics 3 to 9 are in the range, but {kept} arrived. Follow the link in next."
    )
    assert "last_value" not in str(trial.state.get("sources")), (
        "That moves the saved cursor. A backfill needs end_value."
    )


def erase_customer(answer: Callable[[dlt.Pipeline, str], object]) -> None:
    """She has left both tables, the staging schema and the working directory."""
    email, street = "o'hara@example.com", "9 Quince Row"
    customers = [
        {"id": 1, "email": "ash@example.com", "addresses": [{"street": "1 Mill Lane"}]},
        {"id": 2, "email": email, "addresses": [{"street": street}]},
        {"id": 3, "email": f"jo.{email[:-3]}org", "addresses": [{"street": "3 Pond End"}]},
    ]
    hints: Row = {"table_name": "customers", "primary_key": "id", "write_disposition": "merge"}
    trial = trial_pipeline("shop_data")
    trial.run(customers, **hints)
    trial.extract(customers, **hints)
    try:
        answer(trial, email)
    except Exception as error:
        assert "Parser Error" not in str(error) or "hara" not in str(error), (
            "The apostrophe in her address broke the SQL. Pass the address as a value, with %s."
        )
        raise

    places = places_holding(email, trial) + places_holding(street, trial)
    assert "table shop_data.customers" not in places, "She is still in customers."
    assert "table shop_data.customers__addresses" not in places, (
        "Her address is an orphan in customers__addresses. Delete it before its parent."
    )
    assert not any("staging" in place for place in places), "She is still in shop_data_staging."
    assert not places, f"She is still in the {places[0]}. Drop the working directory."
    assert _column(trial, "customers") == [1, 3], "The other customers must stay."
    assert _column(trial, "customers__addresses", "street") == ["1 Mill Lane", "3 Pond End"], (
        "The other customers' addresses must stay."
    )
