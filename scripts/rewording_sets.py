"""The examples in `scripts/rewordings`."""

from dataclasses import dataclass
from pathlib import Path

from wellread.agent.approved.rewordings import Known


@dataclass(frozen=True)
class Example:
    file: str
    known: Known
    rewordings: list[str]
    neighbours: list[str]


def examples(folder: str) -> list[Example]:
    found = []
    for file in sorted((Path(__file__).parent / "rewordings" / folder).glob("*.txt")):
        for group in file.read_text(encoding="utf-8").strip().split("\n\n"):
            question, answer, same, others = (line[2:] for line in group.splitlines())
            found.append(Example(file.name, Known(question, answer), same.split(" | "), others.split(" | ")))
    return found
