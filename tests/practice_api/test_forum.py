import pytest
import requests

from helpers.services import Sandbox
from practice_api import forum


@pytest.fixture
def ask(sandbox):
    def ask(method, path, body=None, **params):
        url = path if "://" in path else f"{sandbox.url}/forum/{path}"
        return requests.request(method, url, params=params, json=body, timeout=30)

    return ask


@pytest.fixture
def rows(ask):
    def rows(path, **params):
        page = ask("GET", path, **params).json()
        assert len(page["data"]) <= 5
        return page["data"] + (rows(page["next"]) if page["next"] else [])

    return rows


def ids(rows):
    return [row["id"] for row in rows]


def test_the_pages_add_up_to_the_export(ask, rows):
    topics = rows("topics")
    posts = [post for topic in topics for post in rows(f"topics/{topic['id']}/posts")]
    assert ask("GET", "export").json() == {"topics": topics, "posts": posts}
    assert (len(topics), len(posts)) == (20, 48)


def test_a_range_includes_its_start_and_not_its_end_on_every_page(rows):
    found = rows("topics", since="2025-05-03T11:00:00+02:00", before="2025-05-10T09:00:00Z")
    assert ids(found) == [3, 4, 5, 6, 7, 8, 9]


def test_a_change_between_pages_hides_no_topic(ask, rows):
    first = ask("GET", "topics").json()
    ask("DELETE", "topics/1")
    assert ids(first["data"] + rows(first["next"])) == [*range(1, 21), 1]


def test_every_change_but_an_edit_renews_the_stamp(ask, rows):
    ask("DELETE", "posts/202")
    ask("POST", "topics/2/posts", {"text": "New", "member_id": 4})
    ask("DELETE", "posts/301")
    ask("PUT", "posts/601", {"text": "Edited"})
    ask("DELETE", "topics/4")

    changed = rows("topics", since="2025-06-01T00:00:00Z")
    assert ids(changed) == [2, 3, 4]
    assert changed[2] == {"id": 4, "updated_at": "2025-06-01T09:04:00Z", "deleted": True}
    assert [(p["id"], p["member_id"]) for p in rows("topics/2/posts")] == [(201, 2), (203, 4)]
    assert rows("topics/3/posts") == []
    assert rows("topics/6/posts")[0]["text"] == "Edited"
    assert 401 not in ids(ask("GET", "export").json()["posts"])


def test_a_topic_vanishes_only_when_its_posts_are_asked_for(ask, rows):
    ask("POST", "topics/2/vanish")
    assert not any(topic["deleted"] for topic in rows("topics"))
    reply = ask("GET", "topics/2/posts")
    assert (reply.status_code, reply.json()) == (404, {"detail": "no_such_topic"})
    assert [topic["id"] for topic in rows("topics") if topic["deleted"]] == [2]
    assert "no_such_topic" not in ask("GET", "topics/3/post").text


def test_changes_stay_in_their_sandbox_until_a_reset(ask, api_url):
    untouched = ask("GET", "export").json()
    ask("PUT", "posts/101", {"text": "Edited"})
    ask("DELETE", "topics/4")
    neighbour = Sandbox(api_url + Sandbox(api_url).call("POST", "/practice")["path"])
    assert neighbour.call("GET", "/forum/export") == untouched != ask("GET", "export").json()
    ask("POST", "reset")
    assert ask("GET", "export").json() == untouched


def test_bad_input_is_refused_and_changes_nothing(ask, monkeypatch):
    monkeypatch.setattr(forum, "MAX_POSTS", 7)
    untouched = ask("GET", "export").json()
    for method, path, body, status in [
        ("GET", "topics?since=2025-05-03T09:00:00", None, 422),
        ("GET", "topics?after_id=-1", None, 422),
        ("POST", "topics/2/posts", {"text": "x" * 1001}, 422),
        ("POST", "topics/2/posts", {"text": "x", "member_id": 6}, 422),
        ("POST", "topics/1/posts", {"text": "x"}, 409),
        ("POST", "topics/21/posts", {"text": "x"}, 404),
        ("POST", "topics/21/vanish", None, 404),
        ("DELETE", "topics/21", None, 404),
        ("DELETE", "posts/299", None, 404),
        ("PUT", "posts/299", {"text": "x"}, 404),
    ]:
        assert ask(method, path, body).status_code == status, path
    assert ask("GET", "export").json() == untouched
