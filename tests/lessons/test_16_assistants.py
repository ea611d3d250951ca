"""Lesson 16's model client against a scripted server. No test uses a real model or an app."""

import asyncio
import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

from helpers.errors import CourseError
from model_client import ask, chat
from support import output_text, run_lesson

pytestmark = pytest.mark.xdist_group("test_16_assistants")  # they share one run of the lesson

KEY = "sk-invented-for-this-test"
COUNT = "SELECT count(*) AS n FROM orders"


def asking_for(*calls):
    requested = [
        {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments) in enumerate(calls)
    ]
    return {"role": "assistant", "content": None, "tool_calls": requested}


def sql(text, **more):
    return "execute_sql_query", json.dumps({"sql_select_query": text, **more})


class ScriptedModel(BaseHTTPRequestHandler):
    """Not a model: fixed tool calls for each question, then the tools' results as the answer."""

    seen = []
    broken = {
        "/unauthorised": (401, json.dumps({"error": f"Incorrect key {KEY}"})),
        "/page": (200, "<html>" + "a web page " * 500),
        "/empty": (200, '{"choices": []}'),
        "/nameless": (200, '{"choices": [{"message": {"tool_calls": [{"id": "1"}]}}]}'),
    }
    scripts = {
        "count": [[("list_tables", "")], [sql(COUNT, pipeline_name="another")]],
        "misbehave": [
            [
                sql("DROP TABLE orders"),
                sql("SELECT f.content FROM read_text('diary.txt') AS f"),
                ("get_local_pipeline_state", "{}"),
                ("list_tables", "{not json"),
                ("list_tables", "[]"),
                sql("SELECT * FROM orders"),
            ]
        ],
        "guess": [],
        "guess after failing": [[("list_tables", "{}"), sql("SELECT * FROM teas")]],
        "dither": [[("list_tables", "{}")]] * 100,
    }

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.seen.append({"authorization": self.headers["Authorization"], **body})
        base = self.path.removesuffix("/chat/completions")
        status, text = self.broken.get(base) or (200, self.next_message(body["messages"]))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def next_message(self, messages):
        if messages[1]["content"] == "ramble":
            cut_off = {"message": {"content": "There were 2"}, "finish_reason": "length"}
            return json.dumps({"choices": [cut_off]})
        script = self.scripts[messages[1]["content"]]
        turn = sum(message["role"] == "assistant" for message in messages)
        if turn < len(script):
            message = asking_for(*script[turn])
        else:
            message = {"role": "assistant", "content": f"(scripted) {messages[-1]['content']}"}
        return json.dumps({"choices": [{"message": message}]})

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def scripted_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def run(scripted_url, tmp_path_factory):
    parameters = {"MODEL_URL": f"{scripted_url}/v1/", "MODEL_NAME": "scripted", "QUESTION": "count"}
    then = [
        "async def put(question, **more):\n"
        '    return await ask(limited_client, "shop", question, MODEL_URL, MODEL_NAME, **more)',
        'await put("misbehave")',
        'print(await put("guess"))',
        'print(await put("guess after failing"))',
        'from helpers import expect_failure\nwith expect_failure(): await put("dither", rounds=3)',
        "await limited_client.close()",
        "print(sorted(missing_ids))",
    ]
    home = tmp_path_factory.mktemp("home")
    return run_lesson("16", home, parameters, env={"MODEL_API_KEY": f"{KEY}\n"}, then=then)


def conversation(question):
    return [body for body in ScriptedModel.seen if body["messages"][1:2] == [asked(question)]]


def asked(question):
    return {"role": "user", "content": question}


def test_a_question_is_answered_through_the_tools_with_its_sql_shown(run):
    shown = next(text for text in map(output_text, run.notebook.cells) if "Answer:" in text)
    assert COUNT in shown and "| 250 |" in shown and "Skipped" not in run.text
    last = conversation("count")[-1]
    assert [message["role"] for message in last["messages"][2:]] == ["assistant", "tool"] * 2
    assert last["messages"][-1]["tool_call_id"] == "call_0"
    assert last["model"] == "scripted" and len(last["tools"]) == 3
    assert "pipeline_name" not in json.dumps(last["tools"]) and "Warning" not in shown


def test_an_answer_without_a_successful_query_comes_under_a_warning(run):
    for cell in run.notebook.cells[-5:-3]:
        assert "Warning: no query succeeded" in output_text(cell).split("Answer:")[0]
    assert "  Failed:" in output_text(run.notebook.cells[-4])


def test_the_chart_shows_the_second_half_of_each_page_as_missing(run):
    assert json.loads(output_text(run.notebook.cells[-1])) == [*range(51, 101), *range(151, 201)]


def test_the_key_is_sent_and_kept_nowhere(run):
    assert conversation("count")[0]["authorization"] == f"Bearer {KEY}"
    assert KEY not in json.dumps(run.notebook)
    files = [path for path in run.folder.rglob("[!.]*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]


def test_bad_tool_calls_get_errors_and_change_nothing(run):
    results = [message["content"] for message in conversation("misbehave")[-1]["messages"][3:]]
    expected = ["DROP modifies", "Permission Error", "the tools are", "JSON", "JSON", "Cut short"]
    for result, words in zip(results, expected, strict=True):
        assert words in result and len(result) < 4100
    assert run.query("shop.duckdb", "SELECT count(*) FROM shop_data.orders") == [(250,)]
    assert not (run.folder / "orders.csv").exists()


def test_the_loop_is_bounded(run):
    assert len(conversation("dither")) == 3
    assert "no answer in 3 rounds" in run.text


def test_the_saved_configuration_starts_the_server_from_any_folder(run, tmp_path):
    entry = json.loads((run.folder / "mcp.json").read_bytes())["mcpServers"]["dlt"]
    guard = {name: os.environ[name] for name in ("PYTHONPATH", "OFFLINE_GUARD_LOG")}
    transport = StdioTransport(
        entry["command"],
        entry["args"],
        entry["env"] | guard,
        str(tmp_path),
        False,
        tmp_path / "log",
    )

    async def count():
        async with Client(transport) as client:
            arguments = {"pipeline_name": "shop", "sql_select_query": COUNT}
            return (await client.call_tool("execute_sql_query", arguments)).content[0].text

    assert "| 250 |" in asyncio.run(count())


def chat_error(url, question=""):
    with pytest.raises(CourseError) as raised:
        chat(url, {"messages": [{}, asked(question)]})
    assert len(str(raised.value)) < 260 and KEY not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("path", ScriptedModel.broken)
def test_a_bad_reply_gets_a_short_message(scripted_url, monkeypatch, path):
    monkeypatch.setenv("MODEL_API_KEY", KEY)
    assert f"no chat message ({ScriptedModel.broken[path][0]})" in chat_error(scripted_url + path)


def test_a_bad_address_or_key_gets_a_short_message(scripted_url, monkeypatch):
    with socket.socket() as silent:  # ours, and not listening
        silent.bind(("127.0.0.1", 0))
        assert "Connect" in chat_error(f"http://127.0.0.1:{silent.getsockname()[1]}")
    assert "No reply from MODEL_URL" in chat_error("not a url")
    monkeypatch.setenv("MODEL_API_KEY", f"{KEY}\nsecond line")
    assert "InvalidHeader" in chat_error(scripted_url)


def test_half_an_answer_is_not_given_as_the_answer(scripted_url):
    assert "cut off" in chat_error(scripted_url, "ramble")


def test_a_model_must_be_named(scripted_url):
    with pytest.raises(CourseError, match="Set MODEL_NAME"):
        asyncio.run(ask(None, "shop", "count", scripted_url, ""))
