"""A contract checked against a template, with an email that waits for approval, also across a restart."""

from tempfile import TemporaryDirectory

from wellread import Assistant, Run, tool, workflow

FILES = {
    "template.md": b"# Template\n\nInvoices are paid within 30 days. Liability is capped at 100,000 euros.",
    "acme.md": b"# Acme contract\n\nAcme is paid within 10 days. Liability is capped at 100,000 euros.",
}


@tool(approval=True)
def send_email(to: str, body: str) -> str:
    """Send an email. Not for drafts."""
    print(f"To {to}: {body}")
    return "sent"


@workflow
def review_contract(run: Run, contract: str, lawyer: str) -> str:
    """Compare a contract with the template, and tell a lawyer what differs."""
    differences = run.ask(f"How does {contract} differ from template.md?")
    if differences.status != "answered":
        return "No differences were found."
    run.step(send_email, to=lawyer, body=differences.answer)
    return "The lawyer has been told."


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        with Assistant(home, workflows=[review_contract]) as assistant:
            assistant.upload(FILES)
            reply = assistant.run("review_contract", {"contract": "acme.md", "lawyer": "ana@example.com"})
            print(reply.answer)

        with Assistant(home, workflows=[review_contract]) as restarted:
            if reply.approval and input("Send it? [y/N] ").lower() == "y":
                print(restarted.approve(reply.approval.id).answer)
