"""Our changes to default models' matrices, which `scripts/tune_reranker.py` and `tune_rewordings.py` make.

As published, the rerankers rank web pages for a search engine's queries. With the changes they find the
passage, sentence or row that answers a question about people's own documents. The entailment model learns
whether two questions ask the same.
"""

import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def changed(name: str, weights: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    found = dict(weights)
    with np.load(file_of(name)) as parts:
        for own in {part.rpartition(".")[0] for part in parts}:
            found[own] = found[own] + np.matmul(parts[f"{own}.up"], parts[f"{own}.down"], dtype=np.float32)
    return found


@cache
def version(name: str) -> str:
    return f"{zlib.crc32(file_of(name).read_bytes()):08x}"


def file_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name.rpartition('/')[2]}.npz")
