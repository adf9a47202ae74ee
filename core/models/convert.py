"""Turns a model into int8 ONNX. Runs as its own process, so that torch never loads into the caller's."""

import json
import logging
import sys
import warnings
from pathlib import Path
from typing import cast

from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import ByteLevelBPETokenizer, Tokenizer, processors

from wellread.core.models import bert, deberta, tuned
from wellread.core.models.local import DEFAULT_WINDOWS
from wellread.core.models.manifest import GRAPH_FILE, TOKENIZER_FILE, TUNED, Manifest, Task, fingerprint_of
from wellread.core.models.runtime import save_tokenizer

_WEIGHTS = "model.safetensors"


def convert(name: str, task: Task, folder: Path, *, offline: bool) -> None:
    if (name, task) not in DEFAULT_WINDOWS:
        from wellread.core.models.export.through_torch import export

        export(name, task, folder, offline=offline)
        return
    # With the settings files that sentence-transformers needs to load it on a GPU.
    wanted = ["*.json", "merges.txt", _WEIGHTS]
    source = Path(snapshot_download(name, allow_patterns=wanted, local_files_only=offline))
    config, weights = json.loads((source / "config.json").read_bytes()), load_file(source / _WEIGHTS)
    weights = tuned.changed(name, weights) if task in TUNED else weights
    save_tokenizer(_tokenizer(source), folder)
    is_deberta = config["model_type"] == "deberta-v2"
    graph = deberta.graph_of(config, weights) if is_deberta else bert.graph_of(config, weights, task)
    (folder / GRAPH_FILE).write_bytes(graph.SerializeToString())
    window = DEFAULT_WINDOWS[name, task]
    fingerprint = fingerprint_of(weights.values(), ["mean"] if task == "embed" else [], "", "", window)
    Manifest(name, task, fingerprint, "int8", window, bert.inputs_of(config)).write(folder)


def _tokenizer(source: Path) -> Tokenizer:
    if (source / TOKENIZER_FILE).exists():
        return Tokenizer.from_file(str(source / TOKENIZER_FILE))
    # The span model comes with RoBERTa's older pair of files.
    pairs = ByteLevelBPETokenizer(str(source / "vocab.json"), str(source / "merges.txt"))
    end, start = ((mark, pairs.token_to_id(mark)) for mark in ("</s>", "<s>"))
    pairs.post_processor = processors.RobertaProcessing(end, start, add_prefix_space=False)
    return Tokenizer.from_str(pairs.to_str())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        convert(sys.argv[1], cast(Task, sys.argv[2]), Path(sys.argv[3]), offline=sys.argv[4] == "offline")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as failure:  # The caller shows standard output as the reason.
        print(f"{type(failure).__name__}: {failure}")
        sys.exit(1)
