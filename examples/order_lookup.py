"""An order looked up in your own database. The caller names the user, and the model cannot."""

import sqlite3
from tempfile import TemporaryDirectory

from wellread import Assistant, ToolContext, tool

shop = sqlite3.connect(":memory:", check_same_thread=False)
shop.execute("CREATE TABLE orders (number INTEGER, customer TEXT, status TEXT)")
shop.executemany("INSERT INTO orders VALUES (?, ?, ?)", [(1042, "kim", "shipped"), (1043, "lee", "packed")])


@tool(repeatable=True, needs_user=True)
def order_status(number: int, context: ToolContext) -> list[dict[str, object]]:
    """The status of one of the user's orders. Not for returns or prices."""
    rows = shop.execute("SELECT status FROM orders WHERE number = ? AND customer = ?", (number, context.user))
    return [{"order": number, "status": status} for (status,) in rows]


with TemporaryDirectory() as home, Assistant(home, tools=[order_status]) as assistant:
    for question in ("Where is order 1042?", "Where is order 1043?"):
        reply = assistant.ask(question, user="kim")
        print(f"{reply.status}: {reply.answer}")
shop.close()
