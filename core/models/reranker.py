"""How well a text answers a question, judged by reading both together."""

from collections.abc import Sequence
from concurrent.futures import Executor

from wellread.core.models.runtime import Runtime


class Reranker:
    def __init__(self, runtime: Runtime, pool: Executor) -> None:
        self.runtime = runtime
        self._pool = pool

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """A logit for each text: above 0, it more likely answers than not."""

        def one(text: str) -> float:
            return float(self.runtime.run(self.runtime.tokenizer.encode(question, text)).ravel()[-1])

        return list(self._pool.map(one, texts))
