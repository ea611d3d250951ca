"""Lesson 08: its recipe against a misbehaving shop, its waits, and where its secrets end up."""

import gzip
import json
import re

import nbformat
import pytest
import requests
from dlt.sources.helpers.rest_client import paginators

from support import execute, lesson, output_text, query, recipe, run_recipe

CREDENTIAL = re.compile(rb"shop_(token|secret|access|session)_[0-9a-f]{32}")
WHOLE_SHOP = "[('orders', 250), ('products', 12), ('reviews', 50)]"
PRINT_WAITS = "import time; time.sleep = lambda seconds: seconds and print('wait', seconds)"
ORDERS = "/shop/v2/orders"

pytestmark = pytest.mark.xdist_group("lesson_08")


def settings(sandbox):
    account = sandbox.call("POST", "/shop/signup")
    return {
        "SOURCES__SHOP__URL": f"{sandbox.url}/shop",
        "SOURCES__SHOP__CLIENT_ID": account["client_id"],
        "SOURCES__SHOP__CLIENT_SECRET": account["client_secret"] + "\n",
    }


def files_with_a_credential(folder):
    def content(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    return [p.name for p in folder.rglob("*") if p.is_file() and CREDENTIAL.search(content(p))]


def test_the_recipe_waits_as_told_and_misses_no_order_of_a_changing_shop(sandbox, tmp_path):
    sandbox.call("PUT", "/shop/churn", {"delete": [250], "insert": 1})
    sandbox.set_faults(
        {"path": ORDERS, "after": 1, "status": 429, "retry_after": 7},
        {"path": ORDERS, "after": 2, "status": 429, "retry_after": 3600},
        {"path": ORDERS, "after": 4, "status": 503, "times": 4},
    )
    result = run_recipe("08", tmp_path, PRINT_WAITS, **settings(sandbox))

    assert result.stdout.endswith(WHOLE_SHOP + "\n"), result.stderr
    waits = [float(seconds) for seconds in re.findall(r"wait (\S+)", result.stdout)]
    assert [wait for wait in waits if wait >= 1] == [7, 300, 1, 2, 4, 8]
    sql = "SELECT count(DISTINCT id), bool_and(id // 100 = product_id) FROM shop_data.reviews"
    assert query(tmp_path / "tea_shop.duckdb", sql) == [(50, True)]
    sql = "SELECT count(DISTINCT id), max(id) FROM shop_data.orders"
    assert query(tmp_path / "tea_shop.duckdb", sql) == [(250, 250)]


def test_the_recipe_reads_the_shop_again_after_a_killed_run(sandbox, tmp_path):
    killed = "import dlt, os; dlt.Pipeline.load = lambda *args, **kwargs: os._exit(9)"
    assert run_recipe("08", tmp_path, killed, **settings(sandbox)).returncode == 9
    sandbox.call("PUT", "/shop/churn", {"insert": 1})
    # The new order appears once a page has been read.
    token = sandbox.call("POST", "/shop/signup")["token"]
    requests.get(f"{sandbox.url}{ORDERS}", headers={"Authorization": f"Bearer {token}"}, timeout=30)

    assert "('orders', 251)" in run_recipe("08", tmp_path, **settings(sandbox)).stdout


@pytest.fixture
def run_in_process(sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    environment = {"DLT_DATA_DIR": str(tmp_path), "RUNTIME__REQUEST_BACKOFF_FACTOR": "0"}
    for name, value in (environment | settings(sandbox)).items():
        monkeypatch.setenv(name, value)

    def run(*faults):
        sandbox.set_faults(*faults)
        exec(recipe("08"), names := {"__name__": __name__})
        return names

    return run


def reply(body, status=200, path=ORDERS, after=0):
    return {"path": path, "after": after, "status": status, "body": body}


def test_a_bad_reply_is_an_error_that_keeps_the_rows_and_the_secrets(run_in_process, tmp_path):
    run_in_process()
    for fault, message in [
        (reply({"error": "Down for maintenance"}), "'total'"),
        (reply({"error": "Down for maintenance"}, after=2), "100 distinct rows of 250"),
        (reply({"total": 250, "data": []}, status=202), "0 distinct rows of 250"),
        (reply({"total": 250, "data": [{"id": 250}], "next": 250}), "1 distinct rows of 250"),
        (reply({"total": 12, "total_pages": 3, "data": []}, path="/shop/products"), "0 distinct"),
        (reply(None, status=404, path="/shop/reviews"), "404"),
        (reply(None, status=401, path="/shop/oauth"), "401"),
        ({"path": ORDERS, "status": 503, "times": None}, "503"),
        ({"path": ORDERS, "cut_off": True}, "line 1 column"),
    ]:
        with pytest.raises(Exception, match=message) as failure:
            run_in_process(fault)
        assert not CREDENTIAL.search(str(failure.getrepr(style="native")).encode())
        assert not files_with_a_credential(tmp_path)
    sql = "SELECT count(*), count(DISTINCT _dlt_load_id) FROM shop_data.orders"
    assert query(tmp_path / "tea_shop.duckdb", sql) == [(250, 1)]


def test_the_count_allows_an_empty_last_page_but_not_a_gap(run_in_process, sandbox):
    all_rows = run_in_process()["all_rows"]
    for nothing in ([], None):
        sandbox.set_faults(reply({"data": nothing}, path="/shop/products", after=3))
        until_empty = paginators.PageNumberPaginator(base_page=1, total_path=None)
        assert len(list(all_rows("products", until_empty))) == 12

    with pytest.raises(ValueError, match="150 distinct rows of 250"):
        list(all_rows("orders", paginators.OffsetPaginator(limit=100)))
    sandbox.call("PUT", "/shop/churn", {"delete": [250]})
    with pytest.raises(ValueError, match="249 distinct rows of 250"):
        list(all_rows("orders", paginators.OffsetPaginator(limit=50)))


CLAIMS = """
shop_config["resources"][1]["endpoint"]["paginator"] = from_one
print("reviews", len(list(rest_api_source(shop_config).resources["reviews"])))

sandbox.set_faults({"status": 429})
print("retried with a hook", load_products(catalogue, checked_endpoint("products", from_one)))
print("misspelt selector", load_products(catalogue, {**plain, "data_selector": "items"}))

def statuses_of_three_calls(*faults):
    visitor.auth = BearerTokenAuth("expired")
    sandbox.set_faults(*faults)
    sandbox.take_requests()
    try:
        for _ in range(3):
            get_signed_in("orders")
    except requests.HTTPError:
        print("raised", end=" ")
    print([request["status"] for request in sandbox.take_requests()])

statuses_of_three_calls()
statuses_of_three_calls({"path": "/shop/orders", "status": 401, "times": None})
statuses_of_three_calls({"path": "/shop/sessions", "status": 401})

leaky = dlt.pipeline("leaky", destination="duckdb")
pages = RESTClient(SHOP_URL, auth=BearerTokenAuth("dummy-123\\n")).paginate("orders")
try:
    leaky.extract(pages, table_name="orders")
except Exception:
    print("in the trace", b"dummy-123" in Path(leaky.working_dir, "trace.pickle").read_bytes())

os.environ["SOURCES__SHOP__TOKEN"] = "the environment's"
print("token", dlt.secrets["sources.shop.token"])
del os.environ["SOURCES__SHOP__TOKEN"]
"""

COLAB = """
import sys
import types

Path(".dlt/secrets.toml").rename("moved.toml")
dlt.current.run_context().reload()
print("without the file", dlt.secrets.get("sources.shop.token"))

colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
colab.userdata = types.SimpleNamespace(
    get={"secrets.toml": secrets_toml}.__getitem__,
    SecretNotFoundError=KeyError,
    NotebookAccessError=PermissionError,
)
dlt.current.run_context().reload()
print("from the store", dlt.secrets["sources.shop.token"] == account["token"])
_ = Path("moved.toml").rename(".dlt/secrets.toml")
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def executed(home):
    notebook = lesson("08")
    notebook.cells += map(nbformat.v4.new_code_cell, [CLAIMS, COLAB])
    return execute(notebook, home)


def test_the_lessons_calls_really_wait(executed):
    text = "".join(map(output_text, executed.cells))
    seconds = dict(re.findall(r"^(\[.*\]) in (\S+) s$", text, re.MULTILINE))
    assert float(seconds["[429, 200]"]) >= 1
    assert float(seconds["[503, 503, 503, 200]"]) >= 0.7


def test_what_the_prose_claims_without_showing(executed):
    assert output_text(executed.cells[-2]).splitlines() == [
        "reviews 50",
        "retried with a hook 12",
        "misspelt selector 0",
        "[401, 200, 200, 200, 200]",  # one sign-in serves all three
        "raised [401, 200, 401]",
        "raised [401, 401]",
        "in the trace True",
        "token the environment's",
    ]


def test_secrets_come_from_a_stand_in_for_colabs_store(executed):
    assert output_text(executed.cells[-1]) == "without the file None\nfrom the store True\n"


def test_the_only_place_with_a_credential_is_secrets_toml(executed, home):
    assert not CREDENTIAL.search(json.dumps(executed).encode())
    assert files_with_a_credential(home) == ["secrets.toml"]
