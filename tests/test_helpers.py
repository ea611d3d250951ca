import dlt
import pytest

from helpers import check, exercises, expect_failure, extras, paths, show_metrics
from helpers.errors import CourseError
from helpers.pictures import as_png, schema_graph

ORDER = {"id": 1, "a<b>&": 2, "lines": [{"sku": "x", "tags": ["new", "red"]}], "notes": ["hi"]}


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    database = dlt.destinations.duckdb(str(folder / "shop.duckdb"))
    pipeline = dlt.pipeline("shop", str(folder), destination=database, dataset_name="data")
    pipeline.run(dlt.resource([ORDER], name="feed", table_name="orders"))
    return pipeline


def test_the_schema_pictures_edges_run_from_child_to_parent(pipeline):
    graph = schema_graph(pipeline.default_schema)
    assert set(graph.edges()) == {
        ("orders__lines", "orders"),
        ("orders__notes", "orders"),
        ("orders__lines__tags", "orders__lines"),
    }
    assert len(graph.nodes()) == 4 and as_png(graph).startswith(b"\x89PNG")
    assert "_dlt_loads" in schema_graph(pipeline.default_schema, dlt_tables=True).nodes()


def test_the_picture_highlights_only_new_columns_and_escapes_their_names(pipeline):
    later = pipeline.default_schema.clone()
    later.tables["orders"]["columns"]["<é>&"] = {"name": "<é>&", "data_type": "text"}
    graph = schema_graph(later, since=pipeline.default_schema)
    rows = graph.get_node("orders").attr["label"].split("<tr>")
    assert ["&lt;é&gt;&amp;" in row for row in rows if "#ffe9a8" in row] == [True]
    assert as_png(graph).startswith(b"\x89PNG")


def test_metrics_hide_dlts_tables_unless_asked(pipeline, capsys):
    show_metrics(pipeline.last_trace)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert [line.split(":")[0] for line in lines if ":" in line] == ["Extract", "Normalize", "Load"]
    assert "resource feed 1 row" in lines and lines.count("table orders__lines__tags 2 rows") == 2
    assert not [line for line in lines if "_dlt" in line]
    show_metrics(pipeline.last_trace.last_load_info, dlt_tables=True)
    assert "_dlt_pipeline_state" in capsys.readouterr().out


def stub():
    raise NotImplementedError


def wrong():
    raise AssertionError("<b>Look again.")


@pytest.mark.parametrize(
    "answer, asserts, expected",
    [
        (..., wrong, "Not attempted yet."),
        (1, stub, "Not attempted yet."),
        (1, lambda: list(dlt.resource((stub() for _ in "x"), name="x")), "Not attempted yet."),
        (1, wrong, "Not yet. <b>Look again."),
        (1, lambda: 1 / 0, "Not yet. Your code raised ZeroDivisionError"),
        (1, lambda: None, "Correct."),
    ],
)
def test_verdicts(monkeypatch, answer, asserts, expected):
    shown = []
    monkeypatch.setattr(exercises, "display", lambda bundle, raw: shown.append(bundle))
    check(answer)(asserts)
    assert shown[0]["text/plain"].startswith(expected) and "<b>Look" not in shown[0]["text/html"]


def test_an_expected_failure_must_happen_and_be_of_its_kind(capsys):
    with expect_failure(KeyError):
        raise RuntimeError("wrapper") from KeyError("cause")
    assert capsys.readouterr().out == "KeyError: 'cause'\n"
    with pytest.raises(CourseError, match="expected to fail"), expect_failure():
        pass
    with pytest.raises(TypeError), expect_failure(KeyError):
        raise TypeError


def test_a_path_from_jupyterlabs_copy_path_is_found(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (mine := tmp_path / "notebooks" / "mine.csv").touch()
    monkeypatch.setattr(paths, "opened_in", lambda: mine.parent)
    assert paths.users_path("notebooks/mine.csv") == paths.users_path("mine.csv") == mine


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    listed = ["pytest", "absent-library>=2; extra == 'dbt'", "other-library; extra == 'scale'"]
    monkeypatch.setattr(extras, "requires", lambda name: listed)
    with pytest.raises(CourseError, match=r'"\.\[dbt\]"\n.*install "absent-library>=2"$'):
        extras.require("dbt")
