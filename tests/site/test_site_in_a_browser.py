"""The site as a visitor meets it, on a phone and on a laptop."""

import re
import traceback
from pathlib import Path

import dlt
import pytest
import requests
from dlt.pipeline.exceptions import PipelineStepFailed
from playwright.sync_api import expect

from crashes import open_in_a_viewer
from dlt_course.notebooks import tagged
from support import lesson

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("site")]

PHONE, LAPTOP = 390, 1280
LESSON = "notebooks/04_write_dispositions.html"
CURES = "docs/troubleshooting.html"
MEASURE, CONTRAST = (
    Path(__file__).with_name(name).read_text(encoding="utf-8")
    for name in ("measure.js", "contrast.js")
)


@pytest.fixture(autouse=True)
def patience():
    expect.set_options(timeout=30_000)


def tab_to(page, target):
    for _ in range(120):
        if target.evaluate("box => box === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard does not reach {target}")


def test_every_page_fits_both_widths(visit, site, pages):
    page, faults = visit("index.html"), {}
    for address in pages:
        page.goto((site / address).as_uri())
        for width in sorted((PHONE, LAPTOP), key=lambda each: each != page.viewport_size["width"]):
            page.set_viewport_size({"width": width, "height": 800})
            faults[address, width] = page.evaluate(MEASURE)
    assert {place: found for place, found in faults.items() if found} == {}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_in_the_systems_theme_and_the_other(visit, site, scheme):
    page = visit("index.html", color_scheme=scheme)
    for address in ("index.html", f"{CURES}#missing-rows", LESSON):
        page.goto(f"{site.as_uri()}/{address}")
        brightness, faint = page.evaluate(CONTRAST)
        assert faint == [] and (brightness > 0.5) == (scheme == "light")
    page.get_by_role("button", name="Dark theme").press("Enter")
    page.reload()
    assert (page.evaluate(CONTRAST)[0] > 0.5) == (scheme == "dark")


@pytest.mark.parametrize("width", [PHONE, LAPTOP])
def test_the_keyboard_reaches_a_section_and_another_lesson_through_the_menu(visit, width):
    page = visit(LESSON, width)
    menu = page.get_by_role("navigation", name="The course")
    for name in ("Recap", "05 Schemas"):
        if width == PHONE:
            expect(menu).to_be_hidden()
            page.get_by_role("button", name="Menu").press("Enter")
            expect(menu.locator("[aria-current]")).to_be_focused()
        else:
            menu.locator("[aria-current]").focus()
        tab_to(page, menu.get_by_role("link", name=name))
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name=name)).to_be_in_viewport()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_be_focused()


def test_a_prediction_opens_alone_or_with_all_the_others(visit, site):
    page = visit(LESSON, PHONE)
    outputs, explanations = page.locator(".prediction > .output"), page.locator(".explanation")
    expect(outputs.filter(visible=True)).to_have_count(0)
    page.locator(".prediction summary").first.press("Enter")
    expect(outputs.filter(visible=True)).to_have_count(1)

    page.get_by_role("switch").press("Space")
    page.goto((site / "notebooks/05_schemas.html").as_uri())  # which remembers the choice
    expect(outputs.filter(visible=True)).to_have_count(outputs.count())
    assert page.locator("details[open]").count() == outputs.count() + explanations.count() > 2
    page.get_by_role("switch").press("Space")
    expect(page.locator("details[open]")).to_have_count(0)


def test_wrapped_code_is_copied_as_written_and_a_wide_picture_scrolls(visit):
    page = visit(LESSON, PHONE, permissions=["clipboard-read", "clipboard-write"])
    (recipe,) = tagged(lesson("04"), "recipe")
    button = page.locator(".code", has_text=recipe.source).get_by_role("button")
    button.press("Enter")
    expect(button).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.splitlines() == recipe.source.splitlines()

    page.locator(".picture").first.press("ArrowRight")
    page.wait_for_function("document.querySelector('.picture').scrollLeft > 0")


def test_the_notebook_and_the_course_are_saved_even_from_a_folder(visit, site):
    page = visit(LESSON)
    offers = {"this notebook": LESSON.replace(".html", ".ipynb"), "the course": "dlt-course.zip"}
    for offer, name in offers.items():
        with page.expect_download() as saved:
            page.get_by_role("link", name=f"Download {offer}").press("Enter")
        assert saved.value.suggested_filename == Path(name).name
        assert saved.value.path().read_bytes() == (site / name).read_bytes()


def test_a_page_reads_without_scripts(visit):
    page = visit(LESSON, PHONE, java_script_enabled=False)
    page.get_by_role("button", name="Menu").click()
    page.locator("#menu").get_by_role("link", name="05 Schemas").click()
    page.locator(".prediction summary").first.click()
    expect(page.locator(".prediction > .output").first).to_be_visible()


def test_the_practice_apis_front_page_fits_a_phone(browser, api_url):
    page = browser.new_page(viewport={"width": PHONE, "height": 800})
    page.goto(api_url)
    assert page.evaluate(MEASURE) == []
    page.get_by_role("link", name="/v1/forecast").click()
    assert "temperature_2m" in page.content()


@pytest.fixture
def search(visit):
    """The addresses that a query finds, best first."""
    page = visit("index.html")
    page.keyboard.press("/")
    expect(page.get_by_role("status")).to_contain_text("Try")

    def find(query):
        page.get_by_role("searchbox").fill(query)
        links = page.locator("#finder a").evaluate_all("links => links.map(link => link.href)")
        return ["/".join(link.split("/")[-2:]) for link in links]

    return find


def test_everyday_words_find_the_cure_or_the_lesson(search):
    cures = {
        "429-client-error": ["429", "rate limit", "too many requests"],
        "401-client-error": ["401", "403", "unauthorized"],
        "server-error": ["503", "timeout"],
        "the-database-is-locked": ["locked", "database is locked"],
        "duplicate-rows": ["duplicate", "duplicates", "my rows are duplicated", "duplic"],
        "missing-rows": ["missing rows", "lost records"],
        "deleted-rows": ["deleted rows"],
        "nothing-loads": ["no new data"],
        "empty-table": ["empty table", "table is empty"],
        "wrong-time-zone": ["wrong time zone", "timezone"],
        "slow-or-out-of-memory": ["slow", "Why is my pipeline so slow?", "out of memory"],
        "a-postcode-lost-its-leading-zero": ["leading zeros"],
    }
    best = {f"{CURES}#{anchor}": queries for anchor, queries in cures.items()}
    best |= {"notebooks/07_": ["incremental"], "notebooks/14_": ["dbt"], "docs/setup": ["colab"]}
    found = {(query, place): search(query)[0] for place in best for query in best[place]}
    assert {query: url for (query, place), url in found.items() if not url.startswith(place)} == {}
    assert search("zzqqy") == search("(*[\\") == search("the") == []


def test_every_quoted_message_finds_its_own_entry(search, pages):
    headings = pages[CURES].select("h3:has(code)")
    rows = pages[CURES].find(id="messages-from-the-course").find_next("tbody").select("tr")
    assert len(headings) > 15 and len(rows) > 10
    wrong = {}
    for entry in [*headings, *rows]:
        quote = max((code.text for code in (entry.td or entry).select("code")), key=len)
        first = search(f'File "job.py", line 7, in <module>\nError: {quote} (in table xyz)')[0]
        if first != f"{CURES}#{entry['id']}":
            wrong[quote] = first
    assert wrong == {}


def test_a_whole_traceback_finds_its_cause_before_dlts_general_advice(search, sandbox, tmp_path):
    database = str(tmp_path / "pasted.duckdb")
    pipeline = dlt.pipeline("pasted", tmp_path, destination=dlt.destinations.duckdb(database))
    books = [{"id": 1, "tags": ["a"]}]

    def found_for(data, **hints):
        with pytest.raises(PipelineStepFailed) as raised:
            pipeline.run(data, table_name="books", **hints)
        return search("".join(traceback.format_exception(raised.value)))[0].partition("#")[2]

    def refused():
        sandbox.set_faults({"status": 429})
        yield requests.get(f"{sandbox.url}/search.json").raise_for_status()

    pipeline.run(books, table_name="books")
    assert found_for(refused()).startswith("429")
    assert found_for(books, write_disposition="merge") == "not-null-constraint-failed"
    pipeline.abort_packages()
    with open_in_a_viewer(database):
        assert found_for(books).startswith("the-database-is-locked")
    pipeline.deactivate()


@pytest.mark.parametrize("width", [PHONE, LAPTOP])
def test_a_search_by_keyboard_lands_on_the_heading(visit, width):
    page = visit(LESSON, width)
    tab_to(page, page.get_by_role("button", name="Search"))
    page.keyboard.press("Enter")
    page.keyboard.type("429")
    page.keyboard.press("Enter")  # perhaps before the index has loaded
    heading = page.get_by_role("heading", name="429 Client Error")
    expect(heading).to_be_in_viewport(ratio=1)
    page.wait_for_load_state()
    assert 56 <= heading.bounding_box()["y"] < 120  # just under the bar

    page.keyboard.press("Control+k")
    page.keyboard.type("<img src=x> leading zero")
    expect(page.locator("#finder mark").first).to_be_visible()
    assert page.locator("#finder img").count() == 0
    page.get_by_role("searchbox").fill("leading zero")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator("tr:target")).to_contain_text(re.compile("postcode"))
    expect(page.locator("tr:target")).to_be_in_viewport()
