"""What a prepared model's folder holds."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Task = Literal["embed", "rerank", "answer", "span", "entail", "reword"]
# For these, a default model has had the changes in `tuned/`.
TUNED: tuple[Task, ...] = ("answer", "reword")

MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
TORCH_FOLDER = "torch"
# Begins the name of an embedder on a service, which is never taken for a local one of the same name.
SERVICE = "service:"

_SKETCH_BITS = 256
# Another machine or number format flips a few of a sketch's bits, and another model about half.
_MOST_BITS_FLIPPED = 24


@dataclass(frozen=True)
class Manifest:
    """`fingerprint` changes with anything that changes the model's output: weights, pooling, prompts, window.

    `runtime` is the fastest form that agreed with the original.
    """

    name: str
    task: Task
    fingerprint: str
    runtime: Literal["int8", "fp32", "torch"]
    window: int
    inputs: list[str]
    query_prompt: str = ""
    passage_prompt: str = ""

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        return cls(**json.loads((folder / MANIFEST_FILE).read_text(encoding="utf-8")))

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")


def fingerprint_of(
    weights: Iterable[NDArray[Any]], pooling: list[str], query_prompt: str, passage_prompt: str, window: int
) -> str:
    """The same whatever the weights are called, and in whichever order they come."""
    digests = sorted(hashlib.sha256(one.ravel().data).digest() for one in weights if one.dtype.kind == "f")
    return hashlib.sha256(
        repr((digests, pooling, query_prompt, passage_prompt, window)).encode()
    ).hexdigest()[:16]


def sketch_of(vectors: NDArray[Any], passage_prompt: str) -> str:
    """The fingerprint of a model whose weights cannot be seen: the signs of its vectors' differences."""
    exact = hashlib.sha256(repr((vectors.shape, passage_prompt)).encode()).hexdigest()[:8]
    signs = np.diff(vectors, axis=0).T.ravel()[:_SKETCH_BITS] > 0
    return f"{exact}~{np.packbits(signs).tobytes().hex()}"


def is_same_model(fingerprint: str, other: str) -> bool:
    (exact, _, signs), (other_exact, _, other_signs) = fingerprint.partition("~"), other.partition("~")
    flipped = int(signs or "0", 16) ^ int(other_signs or "0", 16)
    return exact == other_exact and flipped.bit_count() <= _MOST_BITS_FLIPPED


def usual_prompts(name: str) -> tuple[str, str]:
    """For a query and a passage. The E5 family needs them, and its repositories do not declare them."""
    return ("query: ", "passage: ") if "e5" in Path(name).name.lower().split("-") else ("", "")
