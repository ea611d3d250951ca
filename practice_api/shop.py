"""An invented shop: the paginators and kinds of auth that the real services lack."""

from dataclasses import dataclass
from math import ceil
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from practice_api import shop_auth, shop_releases
from practice_api.sandbox import OwnSandbox

ORDER_COUNT = 250
PAGE_CAP = 50
SMALL_PAGE = 5
MAX_CHANGES = 20

Row = dict[str, Any]
Limit = Annotated[int, Query(ge=1)]
PageNumber = Annotated[int, Query(ge=0)]

_TEAS = ("Assam", "Ceylon", "Jasmine", "Mint", "Oolong", "Sencha")
PRODUCTS = [
    {"id": number, "name": name}
    for number, name in enumerate((f"{tea} {size}" for tea in _TEAS for size in ("bag", "tin")), 1)
]
REVIEWS = {
    product: [{"id": product * 100 + n, "stars": 1 + (product + n) % 5} for n in range(count)]
    for product, count in enumerate((7, 2, 0, 11, 4, 5, 1, 6, 3, 0, 8, 3), 1)
}
CUSTOMERS = [{"id": n, "town": ("Ashby", "Brook", "Cove")[n % 3]} for n in range(1, 19)]
REFUNDS = [{"id": n, "order_id": n * 9, "pence": 150 + n * 35} for n in range(1, 24)]


class Churn(BaseModel):
    """Orders that come and go once a client has read its first page."""

    model_config = ConfigDict(extra="forbid")

    delete: list[Annotated[int, Field(ge=1, le=ORDER_COUNT)]] = Field(
        default=[], max_length=MAX_CHANGES
    )
    insert: int = Field(default=0, ge=0, le=MAX_CHANGES)


@dataclass
class _Orders:
    churn: Churn | None = None
    page_was_read: bool = False

    def read_ids(self) -> list[int]:
        """The ids that this request sees, newest first."""
        churn = self.churn if self.churn and self.page_was_read else Churn()
        self.page_was_read = True
        return [n for n in range(ORDER_COUNT + churn.insert, 0, -1) if n not in churn.delete]


def _orders(ids: list[int]) -> list[Row]:
    return [
        {"id": n, "customer_id": 1 + n * 7 % len(CUSTOMERS), "product_id": 1 + n % len(PRODUCTS)}
        for n in ids
    ]


def _numbered_page(rows: list[Row], page: int) -> Row:
    data = rows[(page - 1) * SMALL_PAGE : page * SMALL_PAGE] if page else []
    return {"total": len(rows), "total_pages": ceil(len(rows) / SMALL_PAGE), "data": data}


_guarded = APIRouter(dependencies=[Depends(shop_auth.require_token)])


@_guarded.get("/orders")
async def orders_by_offset(
    sandbox: OwnSandbox, limit: Limit = PAGE_CAP, offset: Annotated[int, Query(ge=0)] = 0
) -> Row:
    ids = sandbox.state(_Orders).read_ids()
    return {"total": len(ids), "data": _orders(ids[offset : offset + min(limit, PAGE_CAP)])}


@_guarded.get("/v2/orders")
async def orders_by_cursor(
    sandbox: OwnSandbox, limit: Limit = PAGE_CAP, cursor: Annotated[int | None, Query(ge=1)] = None
) -> Row:
    ids = sandbox.state(_Orders).read_ids()
    left = [n for n in ids if cursor is None or n < cursor]
    page = left[: min(limit, PAGE_CAP)]
    next_cursor = page[-1] if len(page) < len(left) else None
    return {"total": len(ids), "next_cursor": next_cursor, "data": _orders(page)}


@_guarded.get("/products")
async def products(page: PageNumber = 1) -> Row:
    return _numbered_page(PRODUCTS, page)


@_guarded.get("/reviews/{product_id}")
async def reviews(product_id: int, page: PageNumber = 1) -> Row:
    if product_id not in REVIEWS:
        raise HTTPException(404, "No such product")
    return _numbered_page(REVIEWS[product_id], page)


@_guarded.get("/customers")
async def customers(request: Request, response: Response, page: PageNumber = 1) -> Row:
    reply = _numbered_page(CUSTOMERS, page)
    if page < reply["total_pages"]:
        response.headers["Link"] = f'<{request.url.replace(query=f"page={page + 1}")}>; rel="next"'
    return {"total": reply["total"], "data": reply["data"]}


@_guarded.get("/refunds")
async def refunds(after: Annotated[int, Query(ge=0)] = 0) -> Row:
    left = [refund for refund in REFUNDS if refund["id"] > after]
    page = left[:SMALL_PAGE]
    resume = page[-1]["id"] if len(page) < len(left) else None
    return {"notices": [], "result": {"refunds": page}, "meta": {"resume": resume}}


router = APIRouter(prefix="/shop")
for _part in (_guarded, shop_auth.router, shop_releases.router):
    router.include_router(_part)


@router.put("/churn")
async def set_churn(sandbox: OwnSandbox, churn: Churn) -> Churn:
    orders = sandbox.state(_Orders)
    orders.churn, orders.page_was_read = churn, False
    return churn
