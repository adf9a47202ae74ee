"""The answer that needs no chat model: from the documents, from memory, or in Wellread's own words."""

from dataclasses import replace
from functools import partial

from wellread.agent.intent import FORGETTING, POSSIBLE, SMALL_TALK, SURE, Intent
from wellread.agent.job import Assignment, Job
from wellread.agent.replies import Reply, with_line
from wellread.agent.scope import documents_in
from wellread.core.errors import ModelUnavailableError
from wellread.core.text.phrases import listing, phrase
from wellread.memory.facts.reading.said import Said
from wellread.memory.records import Remembered

_MOST_LISTED = 30
# Chances, set on the scenarios set against questions for the documents.
_PLAINLY, _IN_PLACE_OF_NOTHING = 0.9, 0.5


def answer_locally(job: Job, task: Assignment) -> Reply:
    """Empty if the message only tells something, or only asks for what the turn itself carries out.

    A misread message loses little: the documents are tried whenever they may be meant.
    """
    intent = task.intent
    if intent is None:
        return _quoted(job, task)
    if is_small_talk(intent):
        return _own_words(job, task, intent)
    about_self, found = intent.chance("self"), None
    if about_self >= POSSIBLE:
        found = _remembered(job, task, about_self="self" in intent.labels)
        # Doubtful evidence waits for the documents, if they may be meant.
        if found and (found.chance >= SURE or about_self >= _PLAINLY):
            return (
                _beside_documents(job, task, found)
                if "documents" in intent.labels
                else _from_memory(job, found)
            )
    # Without a user there is nothing to forget, so "remove the footer" can only be for the documents.
    requests = ("person", *FORGETTING, "undo") if job.context.user else ("person",)
    settled = intent.among(*requests) or (task.heard.notice and not task.heard.rest)
    if settled and intent.chance("documents", "self") < POSSIBLE:
        return Reply("", "noted")
    if intent.among(*SMALL_TALK, "about", "library") and intent.chance("documents") < POSSIBLE:
        return _own_words(job, task, intent)
    if intent.chance("documents", "self") < POSSIBLE and _is_passing_news(job, task, intent):
        return Reply(phrase("passing", task.question), "noted")
    reply = _quoted(job, task)
    if reply.status == "not_found":
        # A note made in this very message would only be said back.
        may_ask = "documents" in intent.labels or about_self >= POSSIBLE
        if may_ask and "self" not in intent.labels and not task.heard.remembered:
            found = _remembered(job, task, about_self=about_self >= POSSIBLE)
        if found and found.chance >= _IN_PLACE_OF_NOTHING:
            return _from_memory(job, found)
        if found and "self" in intent.labels:
            return replace(_from_memory(job, found), status=reply.status, nearest=reply.nearest)
        reply = _instead_of_nothing(job, task, intent, reply)
        if found and reply.status == "not_found" and (found.aside or found.chance >= POSSIBLE):
            reply = with_line(replace(reply, memories=found.facts), found.text)
    return _with_preferences(job, task, reply) if "documents" in intent.labels else reply


def is_small_talk(intent: Intent) -> bool:
    return intent.chance(*SMALL_TALK) >= SURE and intent.chance("documents", "person") < POSSIBLE


def _is_passing_news(job: Job, task: Assignment, intent: Intent) -> bool:
    """Such as a trip: no fact, but its message can be recalled."""
    if intent.labels != ("remember",) or job.settings.learning == "off" or not _uses_memory(job):
        return False
    voice = Said(task.question, job.context.services.memory.vectors).voice
    return not task.heard.notice and voice["remark"] + voice["fact"] >= SURE


def _quoted(job: Job, task: Assignment) -> Reply:
    """A fact stated beside a question counts as if it had been said earlier, unless it is the subject."""

    def quote(question: str) -> Reply:
        with job.trace.step("quote", "quote", question, task.agent) as step:
            reply = job.quoter.answer(question, task.passages, task.history, task.circumstances)
            step["output"] = reply.answer
        return reply

    alone = quote(task.heard.rest) if task.heard.rest else None
    if alone and alone.memories:
        return alone
    whole = quote(task.question)
    return alone if alone and alone.citations and not whole.citations else whole


def _instead_of_nothing(job: Job, task: Assignment, intent: Intent, declined: Reply) -> Reply:
    """The documents have no answer, so the message's other reading gets its turn."""
    user, question = job.context.user, task.question
    if (
        "documents" not in intent.labels
        and intent.among("self", "remember")
        and user
        and not _uses_memory(job)
    ):
        return replace(declined, answer=phrase("memory off", question))
    if "documents" in intent.labels or task.heard.rest:
        return declined
    if "self" in intent.labels:
        return replace(declined, answer=phrase("not told", question)) if user else declined
    if intent.among(*SMALL_TALK, "about", "library"):
        return _own_words(job, task, intent)
    if intent.among("summary", "compare", "survey"):
        return declined
    if "remember" in intent.labels and not task.heard.notice:
        unkept = "no user" if intent.chance("remember") >= SURE else "not found"
        if user:
            unkept = "not kept" if job.settings.learning == "on" else "not learning"
        return replace(declined, answer=phrase(unkept, question))
    return Reply("", "noted")


def _uses_memory(job: Job) -> bool:
    return job.context.user is not None and job.context.services.memory.is_on(job.context.user)


def _remembered(job: Job, task: Assignment, *, about_self: bool) -> Remembered | None:
    context = job.context
    if not _uses_memory(job):
        return None
    answer = partial(context.services.memory.answer, session=context.session, usable=job.is_usable)
    try:
        return answer(context.user or "", task.question, about_self=about_self)
    except ModelUnavailableError:
        return None


def _with_preferences(job: Job, task: Assignment, reply: Reply) -> Reply:
    """A quotation cannot respect a diet, so the diet comes with it."""
    facts = (
        job.context.services.memory.relevant(job.context.user or "", task.question)
        if _uses_memory(job)
        else ()
    )
    tastes = [fact for fact in facts if fact.kind in ("preference", "health") and fact not in reply.memories]
    return replace(reply, memories=(*reply.memories, *tastes))


def _from_memory(job: Job, found: Remembered) -> Reply:
    job.context.drawn_on.update(found.documents)
    return Reply(found.text, "answered", memories=found.facts)


def _beside_documents(job: Job, task: Assignment, found: Remembered) -> Reply:
    """For a message that asks both about the user and of the documents."""
    remembered, quoted = _from_memory(job, found), _quoted(job, task)
    if not quoted.citations:
        return replace(remembered, nearest=quoted.nearest)
    memories = {fact.id: fact for fact in (*remembered.memories, *quoted.memories)}
    return replace(
        quoted, answer=f"{remembered.answer}\n\n{quoted.answer}", memories=tuple(memories.values())
    )


def _own_words(job: Job, task: Assignment, intent: Intent) -> Reply:
    label, like = max((*SMALL_TALK, "about", "library"), key=intent.chance), task.question
    if label != "library":
        name = {"yes": "nothing waits", "no": "nothing waits"}.get(label, label)
        return Reply(phrase(name, like), "answered")
    entries = documents_in(job.context)
    if not entries:
        return Reply(phrase("no documents", like), "answered")
    job.context.drawn_on.update(entry.id for entry in entries[:_MOST_LISTED])
    text = listing("library", like, (entry.source for entry in entries[:_MOST_LISTED]))
    more = phrase("more", like, len(entries) - _MOST_LISTED) if len(entries) > _MOST_LISTED else ""
    return Reply(f"{text}\n\n{more}".strip(), "answered")
