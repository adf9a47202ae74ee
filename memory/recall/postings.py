"""Which messages hold which terms."""

import numpy as np
from numpy.typing import NDArray

from wellread.memory.recall.features import Codes, code

_POSITION_BITS = 32
_POSITION = (1 << _POSITION_BITS) - 1

Positions = NDArray[np.int64]


class Postings:
    """Sorted runs of keys, each a term's code above a position. A run is over twice as long as the next."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    @property
    def size(self) -> int:
        return sum(run.nbytes for run in self._runs)

    def positions(self, term: str) -> Positions:
        """A message's position, once for each time that it holds the term."""
        least = code(term) << _POSITION_BITS
        bounds = np.array([least, least | _POSITION], np.uint64)
        keys = [run[slice(*run.searchsorted(bounds))] for run in self._runs]
        return _positions(np.concatenate([bounds[:0], *keys]))

    def add(self, terms: Codes, positions: Positions) -> tuple[Positions, Positions]:
        """Enter occurrences that come after all others so far.

        Gives the position of each, and that of the same term's last occurrence before it, or -1.
        """
        keys = terms.astype(np.uint64) << _POSITION_BITS | positions.astype(np.uint64)
        keys.sort()
        earlier = np.full(len(keys), -1)
        again = (keys[1:] ^ keys[:-1]) <= _POSITION
        earlier[1:][again] = _positions(keys[:-1][again])
        for run in reversed(self._runs):
            firsts = np.flatnonzero(earlier < 0)
            below = run[run.searchsorted(keys[firsts]) - 1]
            same = (below ^ keys[firsts]) <= _POSITION
            earlier[firsts[same]] = _positions(below[same])
        merged = keys
        while self._runs and len(self._runs[-1]) <= 2 * len(merged):
            merged = np.sort(np.concatenate([self._runs.pop(), merged]), kind="stable")
        if len(merged):
            self._runs.append(merged)
        return _positions(keys), earlier


def _positions(keys: NDArray[np.uint64]) -> Positions:
    return (keys & _POSITION).astype(np.int64)
