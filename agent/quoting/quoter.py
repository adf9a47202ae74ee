"""The answer that needs no chat model: the best sentences, quoted, or `not_found`."""

from collections.abc import Sequence

from wellread.agent.replies import Citation, Reply
from wellread.core.language import is_chinese, is_english
from wellread.core.models.local import LocalModels
from wellread.core.sentences import sentences
from wellread.memory.records import Fact, Message
from wellread.search.hits import Filter, Hit
from wellread.search.searcher import Searcher


class Quoter:
    def __init__(self, searcher: Searcher, models: LocalModels) -> None:
        self._searcher = searcher
        self._models = models

    def retrieve(
        self, question: str, where: Filter, history: Sequence[Message] = (), facts: Sequence[Fact] = ()
    ) -> list[Hit]:
        """A turn's first search, which reads a follow-up in the light of the conversation."""
        return self._searcher.search(question, 6, where)

    def answer(
        self, question: str, hits: Sequence[Hit], history: Sequence[Message] = (), facts: Sequence[Fact] = ()
    ) -> Reply:
        """`facts` are the user's circumstances. Those that chose the quote are in the reply's `memories`."""
        found = [(hit, text) for hit in hits[:3] for text in sentences(hit.text[hit.body_start :])]
        if found:
            reranker = self._models.reranker(english=is_english(question))
            scores = reranker.score(question, [f"{hit.heading}: {text}" for hit, text in found])
            if max(scores) > 0:
                hit, text = found[scores.index(max(scores))]
                return Reply(f"{text} [1]", "answered", (Citation.of(1, hit, text),))
        text = "文档中没有找到答案。" if is_chinese(question) else "I could not find that in the documents."
        return Reply(text, "not_found", nearest=tuple(hits[:3]))
