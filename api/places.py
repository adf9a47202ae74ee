"""Naming where a passage stands, for a person to read."""

from typing import TYPE_CHECKING

from wellread.core.passages import own_heading

if TYPE_CHECKING:
    from wellread.agent.replies import Citation
    from wellread.search.hits import Hit


def place(found: "Hit | Citation") -> str:
    """Where a passage stands, such as `handbook/pay.pdf, page 3, Overtime`."""
    rows = found.rows and (
        f"row {found.rows[0]}" if found.rows[0] == found.rows[1] else "rows {}-{}".format(*found.rows)
    )
    parts = (found.source, found.page and f"page {found.page}", own_heading(found.heading), rows)
    return ", ".join(str(part) for part in parts if part)
