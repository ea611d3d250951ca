"""The part of the shop that changes under its clients: release 2 breaks what release 1 promised."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body

from practice_api.sandbox import OwnSandbox

Row = dict[str, Any]

SALE_COUNT = 200

_PAYMENTS: list[Row] = [{"id": 1, "amount": 10}, {"id": 2, "amount": 8}]
_CHANGED_PAYMENTS: list[Row] = [
    {"id": 3, "amount": 10.5},
    {"id": 4, "amount": 11.5},
    {"id": 5, "amount": 7, "coupon": "SPRING"},
    {"id": 6, "amount": 9, "refunds": [{"amount": 2}]},
]

router = APIRouter()


@dataclass
class _Release:
    number: int = 1


def _sale(number: int) -> Row:
    email = f"customer{number % 40}@shop.example"
    return {
        "id": number,
        "amount": (300 + number * 137 % 4000) / 100,
        "sold_on": f"2025-05-{1 + number % 31:02}",
        "email": f" {email.upper()}" if number % 7 == 0 else email,
    }


def _damaged(sale: Row) -> Row:
    match sale["id"]:
        case 17 | 88 | 140:
            return {**sale, "amount": -sale["amount"]}
        case 31:
            return {**sale, "sold_on": "2025-05-32"}
        case 52 | 53:
            return {name: value for name, value in sale.items() if name != "id"}
        case 74:
            return {**sale, "amount": sale["email"], "email": str(sale["amount"])}
        case 109:
            return {**sale, "note": f"Send the receipt to {sale['email']}"}
        case 166:
            return _sale(165)
    return sale


@router.put("/release")
async def set_release(
    sandbox: OwnSandbox, number: Annotated[Literal[1, 2], Body(embed=True)]
) -> dict[str, int]:
    sandbox.state(_Release).number = number
    return {"number": number}


@router.get("/payments")
async def payments(sandbox: OwnSandbox) -> Row:
    rows = _PAYMENTS + (_CHANGED_PAYMENTS if sandbox.state(_Release).number == 2 else [])
    return {"total": len(rows), "data": rows}


@router.get("/sales")
async def sales(sandbox: OwnSandbox) -> Row:
    rows = [_sale(number) for number in range(1, SALE_COUNT + 1)]
    if sandbox.state(_Release).number == 2:
        rows = [_damaged(row) for row in rows]
    return {"total": len(rows), "data": rows}
