"""The weather, then a search that depends on it, then a cost. The weather comes from Open-Meteo."""

from tempfile import TemporaryDirectory

from wellread import Assistant

OUTINGS = b"""# Team outings in Leeds

## In dry weather

The canal boat trip costs 14 pounds a person.

## In rain

The climbing hall costs 18 pounds a person.
"""

with TemporaryDirectory() as home, Assistant(home, weather="on") as assistant:
    assistant.upload({"outings.md": OUTINGS})
    reply = assistant.ask("Pick an outing for tomorrow's weather in Leeds. What does it cost for 6 people?")
    print(reply.answer)
    print("Tools:", reply.tools)
