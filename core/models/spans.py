"""Which words of an English text answer a question, if any do."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from wellread.core.models.runtime import Runtime

_LONGEST_SPAN = 30


@dataclass(frozen=True, slots=True)
class Span:
    """Character offsets, and the logit margin of this span over "no answer here"."""

    start: int
    end: int
    margin: float


class SpanFinder:
    def __init__(self, runtime: Runtime, pool: Executor) -> None:
        self.runtime = runtime
        self._pool = pool

    def find(self, question: str, texts: Sequence[str]) -> list[Span]:
        """The best span of each text."""
        return list(self._pool.map(lambda text: self._best(question, text), texts))

    def _best(self, question: str, text: str) -> Span:
        encoding = self.runtime.tokenizer.encode(question, text)
        inside = [at for at, sequence in enumerate(encoding.sequence_ids) if sequence == 1]
        if not inside:
            return Span(0, 0, -np.inf)
        starts, ends = self.runtime.run(encoding)
        scores = starts[inside, None] + ends[None, inside]
        allowed = np.triu(np.tril(np.ones_like(scores, dtype=bool), _LONGEST_SPAN))
        first, last = np.unravel_index(np.argmax(np.where(allowed, scores, -np.inf)), scores.shape)
        offsets = encoding.offsets
        margin = float(scores[first, last] - starts[0] - ends[0])
        return Span(offsets[inside[first]][0], offsets[inside[last]][1], margin)
