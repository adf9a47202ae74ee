"""Summarising and comparing whole documents, section by section and not from the top hits."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from wellread.agent.answering import with_line
from wellread.agent.checking import Evidence
from wellread.agent.citing import Citations
from wellread.agent.draft import Outcome
from wellread.agent.events import Step
from wellread.agent.job import Assignment, Job, Working
from wellread.agent.longer.key_sentences import key_sentences
from wellread.agent.longer.routing import is_comparison
from wellread.agent.loop import work
from wellread.agent.prompting import Prompt, room_in
from wellread.agent.replies import Reply
from wellread.agent.shelf import documents_in, passages_of
from wellread.agent.wording import phrase, prompt_text
from wellread.core.chat.messages import size_of
from wellread.core.errors import TooLargeError
from wellread.core.terms import content_terms
from wellread.search.entries import Entry
from wellread.search.hits import Hit

MOST_DOCUMENTS = 5
MOST_PASSAGES = 20_000
# Room for a part's instructions and for a repair.
_SPARE_TOKENS = 600
_LARGEST_PART = 12_000
_NOTE_TOKENS = 45
# Words of the request that do not say which document, or which part of it.
_GENERIC = re.compile(
    r"\b(?:summari[sz]e|summary|overview|tl;?dr|main|key|points?|compare|comparison|contrast|differences?|between"
    r"|vs|versus|give|write|provide|brief(?:ly)?|short|quick|whole|entire|both|two|three|english|chinese|against"
    r"|papers?|documents?|docs?|files?|reports?|contracts?|articles?|polic(?:y|ies)|agreements?|guide|study"
    r"|in (?:\w+ ){1,2}(?:sentences?|words|bullets?|paragraphs?))\b"
    r"|总结|概括|概述|摘要|归纳|比较|对比|区别|异同|一下|简要|简单|帮我|给我|主要|内容|要点|这[两三几]?[篇份个]|[两三][篇份个]"
    r"|论文|文档|文件|报告|合同|文章|[和与跟的请]|有什么",
    re.IGNORECASE,
)


def documents_meant(job: Job, task: Assignment, *, surely: bool) -> list[Entry]:
    """None if the request is about a topic rather than whole documents, unless it is `surely` about those."""
    entries, text = documents_in(job.context), task.question
    least = 2 if is_comparison(text) and not surely else 1
    words = set(content_terms(_GENERIC.sub(" ", text)))
    found = _named(entries, text, words)
    if not found and (surely or not words):
        # "This paper" is the one that the filter leaves, or that the last answer cited.
        cited = next((message.documents for message in reversed(task.history) if message.documents), ())
        generic = set(content_terms(text))
        kind = [entry for entry in entries if generic & set(content_terms(entry.source))]
        narrowed = surely or job.context.where.paths or job.context.where.documents
        options = [entries, [entry for entry in entries if entry.id in cited], kind]
        found = next((o for o in options if least <= len(o) <= (MOST_DOCUMENTS if narrowed else least)), [])
    if not found and surely:
        hits = job.context.services.searcher.search(text, 10, job.context.where)
        best = list(dict.fromkeys(hit.document_id for hit in hits))[: 1 + is_comparison(text)]
        found = [entry for entry in entries if entry.id in best]
    return found if least <= len(found) <= MOST_DOCUMENTS else []


def _named(entries: Sequence[Entry], text: str, words: set[str]) -> list[Entry]:
    """Those whose names together account for every word of the request that is not generic."""
    lowered = text.lower()
    spelled = [
        entry
        for entry in entries
        if (name := entry.source.rpartition("/")[2].lower()) in lowered
        and re.search(rf"(?<![a-z0-9_-]){re.escape(name)}", lowered)
    ]
    if spelled or not words:
        return [entry for entry in spelled if entry.source.lower() in lowered] or spelled
    names = [
        (entry, set(content_terms(f"{entry.source.partition('/')[2] or entry.source} {entry.title}")))
        for entry in entries
    ]
    found: list[Entry] = []
    left = set(words)
    while left and len(found) < MOST_DOCUMENTS:
        ranked = sorted(names, key=lambda pair: (-len(pair[1] & left), -len(pair[1] & words)))[:2]
        if not ranked or not ranked[0][1] & left:
            return []
        if len(ranked) > 1 and ranked[0][1] & words == ranked[1][1] & words:
            alike = [entry for entry, name in names if name >= words]
            return alike if len(alike) == 2 and is_comparison(text) else []
        found.append(ranked[0][0])
        left -= ranked[0][1]
    return [] if left else found


def read(job: Job, task: Assignment, entries: Sequence[Entry]) -> Working[Reply]:
    if (size := sum(entry.passages for entry in entries)) > MOST_PASSAGES:
        raise TooLargeError(
            f"the documents have {size:,} passages, and at most {MOST_PASSAGES:,} are read at once"
        )
    documents = [passages_of(job.context, entry) for entry in entries]
    job.trace.documents.update(entry.id for entry in entries)
    outcome, covered = Outcome(None), size
    if job.model:
        outcome, covered = yield from _with_model(
            job, replace(task, tools=(), history=(), summary=""), documents
        )
    if outcome.reply is None or outcome.reply.status == "not_found":
        yield Step("read", ", ".join(entry.source for entry in entries))
        reply = replace(_key_sentences(task.question, documents), notice=outcome.reason)
        return with_line(reply, phrase("down", task.question) if outcome.down else "")
    reply = replace(outcome.reply, notice=outcome.reason)
    return with_line(reply, phrase("read", task.question, covered, size) if covered < size else "")


def _with_model(
    job: Job, task: Assignment, documents: Sequence[Sequence[Hit]]
) -> Working[tuple[Outcome, int]]:
    """Also says how many passages the model saw."""
    assert job.model is not None
    room = min(room_in(job.model.window) - Prompt.of(job, task).size() - _SPARE_TOKENS, _LARGEST_PART)
    everything = [hit for hits in documents for hit in hits]
    if len(_parts(everything, room)) <= 1:
        return (yield from work(job, replace(task, passages=everything))), len(everything)
    parts = [part for hits in documents for part in _parts(hits, room)]
    affordable = max(job.meter.budget.steps - job.meter.spent.calls - 2, len(documents))
    if len(parts) > affordable:
        # Too long for the budget: read the passages that hold the key sentences, from beginning to end.
        share = affordable / len(parts) * 0.85
        kept = [
            list(dict.fromkeys(q.hit for q in key_sentences(hits, math.ceil(len(hits) * share))))
            for hits in documents
        ]
        parts = [part for hits in kept for part in _parts(hits, room)]
    instructions = prompt_text(job.settings, "notes", most=max(1, min(room // len(parts) // _NOTE_TOKENS, 6)))
    findings, evidence, covered, outcome = [], list[Evidence](), 0, Outcome(None)
    for number, part in enumerate(parts, 1):
        if outcome.down or job.out_of_budget(calls=2):
            break
        yield from job.announce(Step("read", f"{part[0].source}, {number}/{len(parts)}"))
        outcome = yield from work(
            job, Assignment(task.question, (), part, instructions, repair=False, reserve=1)
        )
        covered += 0 if outcome.reply is None and not outcome.dropped else len(part)
        if outcome.reply and outcome.evidence:
            findings.append(f"{part[0].source}: {outcome.notes}")
            evidence += outcome.evidence
    if not findings:
        return replace(outcome, reply=None), covered
    return (yield from work(job, replace(task, findings="\n".join(findings), evidence=evidence))), covered


def _parts(hits: Sequence[Hit], room: int) -> list[list[Hit]]:
    parts: list[list[Hit]] = []
    left = 0
    for hit in hits:
        size = size_of(hit.source, hit.heading, hit.text) + 10
        if size > left:
            parts.append([])
            left = room
        parts[-1].append(hit)
        left -= size
    return parts


def _key_sentences(question: str, documents: Sequence[Sequence[Hit]]) -> Reply:
    citations, blocks = Citations(), []
    for hits in filter(None, documents):
        quotes = key_sentences(hits, min(3 + round(2 * math.log2(len(hits))), 12))
        title = [f"**{hits[0].source}**"] if len(documents) > 1 else []
        blocks.append("\n".join([*title, *(f"- {quote.cited(citations)}" for quote in quotes)]))
    if not citations.all:
        return Reply(phrase("not found", question), "not_found")
    return Reply("\n\n".join(blocks), "answered", citations.all)
