"""Letting what a user is, and where, choose among the rules that answer their question."""

import re
from collections.abc import Sequence

from wellread.agent.quoting.units import Unit
from wellread.core.terms import content_terms, terms
from wellread.memory.records import Fact

_ABOUT_THE_ASKER = re.compile(r"(?i)\b(?:i|my|me|we|our)\b|我")
# How people state a circumstance, which no rule repeats.
_FRAME = frozenset(
    terms("live work based moved now currently employed hired job joined team office department company here "
          "actually way also new year years "
 "住 在 是 一 名 个 工 作 现 目 前 搬 到 "
 "工作 现在 目前 一名 一个 我是 我在 我住 住在 是一 搬到")
)  # fmt: skip
_MOST_FACTS = 4


def bearing(question: str, facts: Sequence[Fact]) -> list[Fact]:
    """The facts that could choose a rule. A question that names the case itself needs none."""
    if not _ABOUT_THE_ASKER.search(question):
        return []
    asked = set(terms(question))
    return [fact for fact in facts if marks(fact) - asked][:_MOST_FACTS]


def marks(fact: Fact) -> set[str]:
    """The words by which a rule would name the user's case."""
    return {
        term
        for term in content_terms(fact.text)
        if term not in _FRAME
        and len(term) > 1
        and not _FRAME.issuperset(term[:1] if term >= "\u3400" else [term])
    }


def names_case(unit: Unit, fact: Fact, question: str) -> bool:
    """Whether the unit, its heading or its title names the case: by a name in the fact, or by most of it."""
    wanted = marks(fact) - set(terms(question))
    held = wanted & set(terms(f"{unit.hit.title} {unit.reading}"))
    names = set(terms(" ".join(re.findall(r"(?<=\s)[A-Z]\w+", fact.text))))
    return (
        bool(held & names)
        or 2 * len(held) > len(wanted)
        or (bool(held) and len(wanted) == 2 and "-" not in fact.text)
    )
