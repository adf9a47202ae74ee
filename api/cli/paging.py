"""A command prints a whole listing, where HTTP gives it page by page."""

from collections.abc import Callable
from typing import Any


def every(field: str, read_page: Callable[..., Any], limit: int) -> list[Any]:
    page = read_page(limit=limit)
    items = list(getattr(page, field))
    while page.next:
        page = read_page(limit=limit, cursor=page.next)
        items += getattr(page, field)
    return items
