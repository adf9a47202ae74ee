"""One question and its answer: memory, then the documents, then memory again."""

import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial

from wellread.agent.events import Done, Event, Text
from wellread.agent.quoting.quoter import Quoter
from wellread.agent.replies import Reply
from wellread.core.settings import Settings
from wellread.memory.records import Context, Message
from wellread.memory.service import Memory
from wellread.search.hits import EVERYTHING, Filter
from wellread.search.searcher import Searcher, check_query


@dataclass(frozen=True)
class Question:
    """Without a `user`, nothing is remembered. `history` stands in for the session's stored messages."""

    text: str
    user: str | None = None
    session: str | None = None
    where: Filter = EVERYTHING
    history: tuple[Message, ...] | None = None


@dataclass(frozen=True)
class Agent:
    settings: Settings
    searcher: Searcher
    quoter: Quoter
    memory: Memory

    def run(self, question: Question) -> Iterator[Event]:
        check_query(question.text)
        user, session = question.user, question.session or uuid.uuid4().hex[:12]
        if user is None:
            reply = self._from_documents(question, Context())
        else:
            usable = partial(self.searcher.usable, where=Filter(question.where.collections))
            context = self.memory.context(user, session, usable=usable)
            heard = self.memory.hear(user, session, question.text)
            if heard.settled:
                reply = Reply(heard.notice, "noted")
            elif remembered := self.memory.answer(user, question.text):
                reply = Reply(remembered.text, "answered", memories=remembered.facts)
            else:
                reply = self._from_documents(question, context)
            answer = reply.answer if heard.settled else f"{reply.answer}\n\n{heard.notice}".strip()
            reply = replace(
                reply, answer=answer, memories=tuple(dict.fromkeys(heard.remembered + reply.memories))
            )
            details = {
                "status": reply.status,
                "citations": [asdict(citation) for citation in reply.citations],
            }
            documents = list(dict.fromkeys(citation.document_id for citation in reply.citations))
            self.memory.say(user, session, reply.answer, documents=documents, details=details)
        yield Text(reply.answer)
        yield Done(replace(reply, session=session))

    def _from_documents(self, question: Question, context: Context) -> Reply:
        facts = self.memory.circumstances(question.user) if question.user else ()
        history = context.messages if question.history is None else question.history
        hits = self.quoter.retrieve(question.text, question.where, history, facts)
        return self.quoter.answer(question.text, hits, history, facts)
