import json

import pytest
import requests

from practice_api import catalogue
from practice_api.books import DEFAULT_FIELDS
from practice_api.errors import CannotServe
from practice_api.invented_books import invented_books
from practice_api.server import start_in_background
from support import shared

ALWAYS = {"key", "title", "edition_count", "ebook_access", "has_fulltext", "public_scan_b"}


@pytest.fixture
def get(api_url):
    return lambda **params: requests.get(f"{api_url}/search.json", params=params)


@pytest.fixture
def docs(get):
    return lambda **params: get(**params).json()["docs"]


def test_envelope_and_its_order(get):
    reply = get(q="no such book")
    assert reply.status_code == 200 and reply.headers["content-type"] == "application/json"
    assert list(reply.json().items()) == [
        ("numFound", 0),
        ("start", 0),
        ("numFoundExact", True),
        ("num_found", 0),
        ("documentation_url", "https://openlibrary.org/dev/docs/api/search"),
        ("q", "no such book"),
        ("offset", None),
        ("docs", []),
    ]


def test_body_is_utf8_and_labelled_as_invented(get):
    reply = get(q="Читаем")
    assert "Читаем" in reply.content.decode("utf-8").split('"docs"')[1]
    assert reply.headers["x-practice-data"] == "invented"


@pytest.mark.parametrize("limit, expected", [(None, 100), (0, 0), (500, 500), (10**9, 2400)])
def test_limit_defaults_to_100_and_has_no_maximum(docs, limit, expected):
    assert len(docs(q="harry potter", limit=limit)) == expected


def test_pages_start_at_one_and_an_offset_overrides_them(get):
    second = get(page=2, limit=10).json()
    assert (second["start"], second["offset"]) == (10, None)
    assert second["docs"] == get(offset=10, limit=10).json()["docs"]
    overridden = get(page=2, offset=0, limit=10).json()
    assert (overridden["start"], overridden["offset"]) == (0, 0)


def test_an_offset_past_the_end_keeps_the_total(get):
    page = get(q="moomin", offset=50).json()
    assert (page["numFound"], page["num_found"], page["docs"]) == (7, 7, [])


def test_words_are_anded_over_titles_and_authors(docs):
    found = docs(q="POTTER alchemy", fields="subject")
    assert found and all(doc["subject"] == ["Harry Potter", "Alchemy"] for doc in found)
    author = next(doc for doc in docs(q="moomin") if "author_name" in doc)["author_name"][0]
    assert all(author in doc["author_name"] for doc in docs(q=f"moomin {author}"))
    assert docs(q=f"moomin {author}") and not docs(q="moomin potter")


def test_one_field_can_be_searched_even_for_two_characters(docs):
    assert docs(q="title:moomin") == docs(title="moomin") == docs(q="moomin")
    assert docs(title="de") and not docs(q="author:moomin") and not docs(author="moomin")


def test_languages_are_ored_and_years_filter(docs):
    found = docs(language=["rus", "jpn"], limit=5000)
    assert all({"rus", "jpn"} & set(doc["language"]) for doc in found)
    assert len(found) > len(docs(language="rus", limit=5000))
    assert {doc["first_publish_year"] for doc in docs(first_publish_year=2001)} == {2001}


def test_there_is_no_changed_since_filter(docs):
    assert all("last_modified_i" in doc for doc in docs(fields="last_modified_i"))
    assert not docs(q="last_modified_i:[0 TO *]")


def test_fields_are_listed_repeated_starred_or_ignored(docs):
    assert set(docs(fields="key,title,nonsense")[0]) == {"key", "title"}
    assert set(docs(fields=["key", "subject"])[0]) == {"key", "subject"}
    assert "subject" in docs(fields="*")[0] and "subject" not in docs()[0]


def test_a_field_without_a_value_is_left_out(docs):
    found = docs(limit=5000)
    assert len(DEFAULT_FIELDS.split()) == 27
    assert set.intersection(*map(set, found)) == ALWAYS
    assert all(value not in (None, []) for doc in found for value in doc.values())
    lists = {name for doc in found for name, value in doc.items() if isinstance(value, list)}
    assert lists == {"author_key", "author_name", "ia", "ia_collection", "language"}


def test_the_invented_catalogue_is_seeded_and_shaped_like_the_real_one():
    works = invented_books()
    assert works == invented_books()
    real = {"first_publish_year": 0.97, "author_name": 0.93, "language": 0.8, "cover_i": 0.31}
    for field, share in (real | {"ia": 0.07, "lending_edition_s": 0.04}).items():
        assert sum(field in work for work in works) / len(works) == pytest.approx(share, abs=0.025)


def test_sorting_by_key_is_alphabetical_and_pages_cleanly(docs):
    keys = [doc["key"] for page in range(1, 5) for doc in docs(sort="key", limit=900, page=page)]
    assert keys == sorted(set(keys)) and len(keys) == len(invented_books())
    assert keys != sorted(keys, key=lambda key: int(key[9:-1]))
    assert docs(sort="key desc")[0]["key"] == keys[-1]


def test_sorts_can_be_joined(docs):
    order = [(doc["first_publish_year"], doc["key"]) for doc in docs(sort="old,key")]
    assert order == sorted(order)
    assert docs(sort="rating desc") and docs(sort="random_7")


@pytest.mark.parametrize(
    "params",
    [{"q": "ab"}, {"q": "ThE"}, {"limit": -1}, {"offset": -1}, {"page": 0}, {"query": "{"}],
    ids=str,
)
def test_bad_parameters_get_422(get, params):
    reply = get(**params)
    assert reply.status_code == 422
    assert {"type", "loc", "msg", "input"} <= set(reply.json()["detail"][0])


def test_short_query_message(get, docs):
    message = get(q="ab").json()["detail"][0]["msg"]
    assert message == "Value error, Query too short, must be at least 3 characters"
    assert docs(q="the hobbit")


def test_an_unknown_sort_gets_500(get):
    assert get(sort="last_modified_i").status_code == 500


def test_a_real_recording_is_served_whole_and_unchanged():
    path = shared("recordings/books.jsonl")
    url = start_in_background(path) + "/search.json"
    served = requests.get(url, {"q": "harry potter", "limit": 5000, "sort": "key"}).json()["docs"]
    recorded = map(json.loads, path.read_bytes().splitlines())
    assert served == sorted(recorded, key=lambda work: work["key"]) and len(served) == 2945
    assert requests.get(url, {"q": "qqqzzz"}).json()["numFound"] == 0


def test_a_recording_may_have_a_bom_crlf_and_blank_lines(tmp_path):
    (path := tmp_path / "books.jsonl").write_text(
        '{"key": "a", "title": "Ü\u2028x"}\r\n\r\n{"key": "b"}', encoding="utf-8-sig", newline=""
    )
    assert [work["key"] for work in catalogue.read_recording(path).works] == ["a", "b"]


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        (b"", "no works"),
        (b'{"key": "a"}\n{"key": "b', "line 2 is not one whole JSON object"),
        (b'[{"key": "a"}]', "line 1 is not a work"),
        (b'{"key": "a"}\n{"key": "a"}', "line 2 repeats the key a"),
        ('{"key": "a"}'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_recording_is_refused_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "books.jsonl"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(CannotServe, match=cause):
        catalogue.read_recording(path)


def test_a_recording_over_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "books.jsonl").open("wb") as file:
        file.truncate(catalogue.MAX_RECORDING_MB * 1_000_000 + 1)
    with pytest.raises(CannotServe, match="larger than"):
        catalogue.read_recording(path)
