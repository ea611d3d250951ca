"""Open Library's /search.json."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from pydantic import AfterValidator, Json
from starlette.datastructures import QueryParams

from practice_api.catalogue import SEARCH_FIELDS, Catalogue, Work

router = APIRouter()

DEFAULT_FIELDS = """author_key author_name cover_edition_key cover_i ebook_access edition_count
first_publish_year has_fulltext ia ia_collection id_cita_press id_librivox id_openstax
id_project_gutenberg id_project_runeberg id_standard_ebooks id_wikisource key language
lending_edition_s lending_identifier_s public_scan_b series_key series_name series_position
subtitle title"""

# name: (sort key, descending)
_SORTS: dict[str, tuple[Callable[[Work], Any], bool]] = {
    "key": (lambda work: work["key"], False),
    "key asc": (lambda work: work["key"], False),
    "key desc": (lambda work: work["key"], True),
    "editions": (lambda work: work.get("edition_count") or 0, True),
    "old": (lambda work: work.get("first_publish_year") or 9999, False),
    "new": (lambda work: work.get("first_publish_year") or 0, True),
    "title": (lambda work: str(work.get("title", "")).casefold(), False),
}
_ACCEPTED_WITHOUT_EFFECT = """scans readinglog want_to_read currently_reading already_read
stopped_reading rating trending trending_score_hourly_sum lcc_sort ddc_sort ebook_access
osp_count"""


def _searchable(q: str) -> str:
    if 0 < len(q.strip()) < 3:
        raise ValueError("Query too short, must be at least 3 characters")
    if q.strip().lower() == "the":
        raise ValueError("Query is too common; add another word")
    return q


@router.get("/search.json")
async def search(
    request: Request,
    q: Annotated[str, AfterValidator(_searchable), Query()] = "",
    limit: Annotated[int, Query(ge=0)] = 100,
    offset: Annotated[int | None, Query(ge=0)] = None,
    page: Annotated[int, Query(ge=1)] = 1,
    sort: str = "",
    query: Annotated[Json | None, Query()] = None,  # only validated
) -> Response:
    catalogue: Catalogue = request.app.state.catalogue()
    works = _find(catalogue, q, request.query_params)
    for name in reversed(
        [part.strip() for part in sort.split(",") if part.strip()] or ["editions"]
    ):
        if name in _SORTS:
            works.sort(key=_SORTS[name][0], reverse=_SORTS[name][1])
        elif not (name.startswith("random") or name.split()[0] in _ACCEPTED_WITHOUT_EFFECT.split()):
            return PlainTextResponse("Internal Server Error", 500)

    start = limit * (page - 1) if offset is None else offset
    asked = ",".join(request.query_params.getlist("fields")).replace(",", " ")
    fields = set((asked.strip() or DEFAULT_FIELDS).split())
    docs = [
        {name: value for name, value in work.items() if name in fields or "*" in fields}
        for work in works[start : start + limit]
    ]
    envelope = {
        "numFound": len(works),
        "start": start,
        "numFoundExact": True,
        "num_found": len(works),
        "documentation_url": "https://openlibrary.org/dev/docs/api/search",
        "q": q,
        "offset": offset,
        "docs": docs,
    }
    origin = "recorded" if catalogue.recorded else "invented"
    return JSONResponse(envelope, headers={"X-Practice-Data": origin})


def _find(catalogue: Catalogue, q: str, params: QueryParams) -> list[Work]:
    found = catalogue.matching(q)
    for field in SEARCH_FIELDS.keys() & params.keys():
        found &= set().union(*(catalogue.matching(text, field) for text in params.getlist(field)))
    return [catalogue.works[position] for position in sorted(found)]
