"""The sentences that best stand for a text, chosen with no model."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from wellread.agent.citing import Citations
from wellread.core.sentences import sentences
from wellread.core.terms import content_terms
from wellread.search.hits import Hit

# A sentence that opens so means little without the one before it.
_LEANS_BACK = re.compile(
    r"(?:It|They|These|Such|For example|However|In addition|Also|Therefore)\b|但|因此|此外|例如"
)
_LEAST_TERMS = 3
_LONGEST = 500
# What is left of a term's or a section's worth once a chosen sentence has it.
_TERM_SAID = 0.3
_SECTION_SAID = 0.5


@dataclass(frozen=True, slots=True)
class Quote:
    hit: Hit
    text: str

    def cited(self, citations: Citations) -> str:
        return f"{' '.join(self.text.split())} {citations.marker(self.hit, self.text)}"


def quotes_in(hit: Hit) -> list[Quote]:
    """A passage's sentences, or its rows."""
    body = hit.text[hit.body_start :]
    parts = sentences(body) if hit.kind == "prose" else body.splitlines()
    return [Quote(hit, part.strip()) for part in parts if part.strip()]


def key_sentences(hits: Sequence[Hit], most: int) -> list[Quote]:
    """Those with the most used terms, spread over the sections and not repeating, in the text's order."""
    quotes = [(quote, at == 0) for hit in hits for at, quote in enumerate(quotes_in(hit))]
    terms = [set(content_terms(quote.text)) for quote, _ in quotes]
    counts = Counter(term for own in terms for term in own if not term[0].isdigit())
    worth = {term: math.log(1 + count) for term, count in counts.items()}
    sections: Counter[tuple[str, object]] = Counter()

    def section(at: int) -> tuple[str, object]:
        hit = quotes[at][0].hit
        return hit.source, hit.heading or hit.page

    def score(at: int) -> float:
        quote, opens = quotes[at]
        whole = quote.hit.kind == "prose" and quote.text.rstrip('"”)）').endswith((".", "。", "!", "！"))
        fit = whole and len(terms[at]) >= _LEAST_TERMS and len(quote.text) <= _LONGEST
        fit = fit and not _LEANS_BACK.match(quote.text)
        base = sum(worth.get(term, 0) for term in terms[at]) / (len(terms[at]) + 4) ** 0.8
        return float(
            base * (1 if fit else 0.1) * (1.3 if opens else 1) * _SECTION_SAID ** sections[section(at)]
        )

    # Scores only fall, so a stale one is a bound and most are never computed twice.
    heap, chosen, seen = [(-score(at), at) for at in range(len(quotes))], list[int](), set()
    heapq.heapify(heap)
    while heap and len(chosen) < most:
        _, at = heapq.heappop(heap)
        if heap and (now := -score(at)) > heap[0][0]:
            heapq.heappush(heap, (now, at))
        elif quotes[at][0].text not in seen:
            chosen.append(at)
            seen.add(quotes[at][0].text)
            sections[section(at)] += 1
            worth.update({term: worth[term] * _TERM_SAID for term in terms[at] if term in worth})
    return [quotes[at][0] for at in sorted(chosen)]
