"""Vectors as the catalog stores them: half precision, which moves a cosine by under 0.0001."""

from collections.abc import Sequence

import numpy as np

from wellread.core.models.runtime import Floats


def pack(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(blobs: Sequence[bytes]) -> Floats:
    """One row for each of one or more packed vectors."""
    return np.frombuffer(b"".join(blobs), dtype="<f2").reshape(len(blobs), -1).astype(np.float32)
