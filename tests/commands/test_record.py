from unittest import mock

import pytest
import requests

from dlt_course.commands import record
from helpers.errors import CourseError
from practice_api.server import start_in_background

EARLIER = '{"key": "/works/earlier", "recorded_for": "earlier"}\n'


@pytest.fixture(autouse=True)
def pause(sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("COURSE_API_URL", sandbox.url)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(record, "time", mock.Mock())
    return record.time.sleep


@pytest.fixture
def earlier(tmp_path):
    (path := tmp_path / "books.jsonl").write_text(EARLIER)
    return path


def test_records_politely(sandbox, pause, monkeypatch, earlier):
    monkeypatch.setattr(record.requests, "get", get := mock.Mock(wraps=record.requests.get))
    sandbox.set_faults({"after": 1, "status": 429, "retry_after": 0})
    record.main("harry potter", earlier, "teacher@example.org")

    assert len(earlier.read_text().splitlines()) == 2400
    assert [each["status"] for each in sandbox.take_requests()] == [200, 429, 200, 200, 200, 200]
    assert pause.call_args_list == [mock.call(1)] * 4
    user_agent = get.call_args.kwargs["headers"]["User-Agent"]
    assert user_agent.startswith("dlt-course") and "teacher@example.org" in user_agent


def test_a_recording_answers_its_query_even_if_no_recorded_field_has_the_words(api_url, tmp_path):
    record.main("subject:Alchemy", None, None)
    replay = start_in_background(tmp_path / "recordings" / "subject-alchemy.jsonl")
    params = {"q": "subject:Alchemy", "sort": "key"}
    original, replayed = (requests.get(f"{u}/search.json", params) for u in (api_url, replay))
    assert original.json()["numFound"] > 0 and replayed.json() == original.json()


@pytest.mark.parametrize(
    "fault, cause",
    [
        ({"status": 403}, "answered 403"),
        ({"cut_off": True}, "No usable reply"),
        ({"status": 200}, "did not send a page of books"),
        ({"status": 200, "body": {"numFound": 2400, "docs": []}}, "500 distinct books of 2,400"),
        ({"status": 200, "body": {"numFound": 20_001, "docs": []}}, "holds 1 to 20,000"),
    ],
)
def test_a_failure_leaves_the_earlier_recording_whole(sandbox, earlier, fault, cause):
    sandbox.set_faults({"after": 1, **fault})
    with pytest.raises(CourseError, match=cause):
        record.main("harry potter", earlier, None)
    assert earlier.read_text() == EARLIER and list(earlier.parent.iterdir()) == [earlier]


def test_an_interruption_leaves_the_earlier_recording_whole(pause, earlier):
    pause.side_effect = [None, KeyboardInterrupt]
    with pytest.raises(KeyboardInterrupt):
        record.main("harry potter", earlier, None)
    assert earlier.read_text() == EARLIER and list(earlier.parent.iterdir()) == [earlier]


def test_no_match_says_so():
    with pytest.raises(CourseError, match="No books match 'qqqzzz'"):
        record.main("qqqzzz", None, None)


@pytest.mark.parametrize("mine", ["my notes", '{"key": "idea-1", "note": "mine"}'])
def test_another_kind_of_file_is_not_replaced(earlier, mine):
    earlier.write_text(mine)
    with pytest.raises(CourseError, match="not a recording"):
        record.main("moomin", earlier, None)
    assert earlier.read_text() == mine
