"""An array that rows are appended to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


class Growing:
    """Keeps spare room, so that appending seldom copies. New rows are zero."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._room = np.zeros((0, *width), dtype)
        self.rows: NDArray[Any] = self._room

    def grow_to(self, length: int) -> None:
        if length > len(self._room):
            room = np.zeros((length + length // 8 + 8, *self._room.shape[1:]), self._room.dtype)
            room[: len(self.rows)] = self.rows
            self._room = room
        self.rows = self._room[: max(length, len(self.rows))]

    def extend(self, rows: ArrayLike) -> None:
        new, start = np.asarray(rows), len(self.rows)
        self.grow_to(start + len(new))
        self.rows[start:] = new
