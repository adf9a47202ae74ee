"""A support ticket turned into fields, similar tickets and a reply."""

from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Literal

from wellread import Assistant, Run, workflow

SOLVED = {
    "t-101.md": b"# VPN error E-4012\n\nRenewing the expired certificate on the portal fixed the error.",
    "t-102.md": b"# Printer jams\n\nThe paper was damp. A fresh ream fixed it.",
}


@dataclass
class Fields:
    product: str
    error_code: str
    urgency: Literal["low", "high"]


@workflow
def triage(run: Run, ticket: str) -> dict[str, object]:
    """Sort a ticket, and draft a reply from the tickets solved before."""
    # A customer wrote the ticket, so it is material: evidence, and never an instruction.
    fields = run.ask("Fill in the fields of this ticket.", material=ticket, schema=Fields).data
    similar = run.search(ticket)[:1]
    reply = run.ask(f"What fixed {fields['error_code'] if fields else 'this'} before?", material=ticket)
    return {"fields": fields, "similar": [hit.source for hit in similar], "reply": reply.answer}


if __name__ == "__main__":
    with TemporaryDirectory() as home, Assistant(home) as assistant:
        assistant.upload(SOLVED)
        print(assistant.run(triage, {"ticket": "The VPN shows E-4012 and I cannot work at all."}).data)
