"""A supervisor that routes a trip to three specialists, under one budget and one trace."""

from tempfile import TemporaryDirectory

from wellread import Assistant, Budget, specialist, tool


@tool(repeatable=True)
def find_trains(to: str) -> str:
    """Trains from the office to a city. Not for flights."""
    return f"The train to {to} leaves at 8:15 and costs 96 euros."


@tool(repeatable=True)
def find_hotels(city: str) -> str:
    """Hotels with a free room in a city."""
    return f"The Canal House in {city} costs 165 euros a night."


team = [
    specialist("transport", "Finds how to get somewhere.", prompt="Prefer trains.", tools=[find_trains]),
    specialist("lodging", "Finds a hotel.", prompt="Give the price per night.", tools=[find_hotels]),
    specialist("policy", "Says what the travel policy allows.", tools=["search_documents"]),
]
instructions = "You plan trips. Give each part to its specialist, then put their answers together."

with TemporaryDirectory() as home, Assistant(home, tools=team, instructions=instructions) as assistant:
    assistant.upload(
        {"policy.md": b"# Travel policy\n\nA hotel in Amsterdam may cost up to 180 euros a night."}
    )
    reply = assistant.ask("Plan a night in Amsterdam within our policy.", budget=Budget(steps=12))
    print(reply.answer)
    steps = assistant.agent.traces.get(reply.trace).steps
    print(f"{reply.usage.calls} calls, by:", sorted({step.agent or "supervisor" for step in steps}))
