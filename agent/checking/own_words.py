"""When the user's own words can support a sentence: only where both are about the user."""

import re
from collections.abc import Iterator, Sequence

from wellread.agent.checking.binding import Place
from wellread.agent.checking.evidence import Evidence, Statement
from wellread.agent.checking.wording import Wording

_YOU = re.compile(r"\byour?\b|[你您]", re.IGNORECASE)
_I = re.compile(r"\b(?:i|my|me|we|our|user)\b|我|用户", re.IGNORECASE)
_ATTRIBUTED = re.compile(
    r"\byou(?:['’]ve| have)? (?:said|say|told|mention|asked|wrote)|[你您](?:之前|刚才)?(?:说|提到|告诉|问)",
    re.I,
)
_HEARSAY = re.compile(
    r"\b(?:heard|read that|think|thought|believe|assume|guess|was told|understand|confirm|right\?|correct\?|true)"
    r"|n['’]t \w+\?|听说|以为|记得|据说|确认|对吗|对吧|是吗|是吧|对不对|是不是",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\A\W*(?:so |and )?(?:do|does|did|is|are|am|was|were|can|could|will|would|should|may)\b|[吗吧]", re.I
)
_DENIED = re.compile(
    r"(?:\bnot|n['’]t|rather than|instead of|不是|而非|并非|而不是) ?(?:the |on |in |at |[$€£¥])?\Z",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(
    r"\A\W*(?:if|for|with|since|as|because|given|after|at)\b|如果|既然|由于|因为|对于", re.I
)
DECLINES = re.compile(
    r"(?:\bnot?|n['’]t|\bcannot|\bunable to) (?:\w+ ){0,3}"
    r"(?:find|found|mention|say|state|specif|information|detail|record|know|confirm)"
    r"|(?:没有?|未能?|无法|不能)(?:找到|提到|提及|说明|查到|确认|相关|关于)|找不到",
    re.IGNORECASE,
)


def is_denied(claim: Wording, start: int) -> bool:
    """Whether the claim repeats what stands here only to say that it is wrong."""
    return bool(_DENIED.search(claim.text, max(0, start - 20), start))


def is_about_user(claim: Wording, start: int) -> bool:
    return bool(_YOU.search(claim.text[:start]) or _YOU.search(claim.clause(start, start)))


def stated(evidence: Sequence[Evidence], question: Evidence) -> Iterator[tuple[Evidence, Statement]]:
    """The user's statements. In the question, only those in which they speak of themselves."""
    for source in [*evidence, question]:
        for statement in source.statements:
            in_question = statement.text in question.text
            if not in_question or (_I.search(statement.text) and not _HEARSAY.search(statement.text)):
                yield source, statement


def user_gives(claim: Wording, start: int, place: Place, rivals: Sequence[Place], question: Evidence) -> bool:
    """Whether a figure in the user's words supports the claim's figure at `start`."""
    if _ATTRIBUTED.search(claim.text, 0, start):
        return True
    said = place.statement
    asked = _ASKS.search(said.wording.clause(place.figure.start, place.figure.end))
    clause = claim.clause(start, start)
    # "For your 6 nights, ..." takes the figure as a premise and does not vouch for it.
    premise = _SUPPOSES.search(clause) and not claim.text.rstrip(".。 ").endswith(clause.rstrip(".。 "))
    if premise and not _rivals_fit(place, rivals):
        return True
    if asked or not is_about_user(claim, start):
        return False
    if not any(statement is said for _, statement in stated([place.evidence], question)):
        return False
    # "I get 40 days of leave" does not outweigh a document that gives 25 in the same words.
    shared = (claim.terms & said.terms) - set(place.figure.terms)
    return not any(shared and shared <= rival.statement.terms for rival in rivals if not rival.agrees)


def _rivals_fit(place: Place, rivals: Sequence[Place]) -> bool:
    return any(rival.fit > place.fit for rival in rivals if not rival.agrees)
