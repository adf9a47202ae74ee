"""Teach a cross-encoder to find answers in people's own documents, as small changes to its matrices (LoRA).

Usage: python scripts/tune_reranker.py english|multilingual CHOICES

CHOICES is from `list_choices.py`. Each model takes about an hour on one core.
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tuning import DEVICE, Learner

from wellread.core.models.local import ENGLISH_RERANKER, MULTILINGUAL_RERANKER

Choice = dict[str, Any]

RATE = 8e-4
# How many layers change, from the top.
LAYERS = {ENGLISH_RERANKER: 4, MULTILINGUAL_RERANKER: 6}
CHOICES_A_STEP = 8
# How many of a choice's texts are read in one step.
MOST_TEXTS = {"passages": 4, "units": 6}
# Texts found for the folder's other questions. Among search's finds alone, it learns that sharing the
# question's words is a bad sign, and scores a text on another subject above a near miss.
STRAYS = 1
WINDOW = 320
# The model's own logits are about this many times too sure. They keep that scale, which thresholds rely on.
TEMPERATURE = 2.0
# The share of the change that is kept. The whole ranks no better, and is erratic on other kinds of question.
KEPT = 0.75


def loss(learner: Learner, choices: Sequence[Choice], none: torch.Tensor) -> torch.Tensor:
    """To choose a text that answers, or else none."""
    logits = learner.logits([(one["question"], text) for one in choices for text in one["texts"]])[:, 0]
    losses = []
    for one, own in zip(choices, logits.split([len(one["texts"]) for one in choices]), strict=True):
        scores = torch.cat([own / TEMPERATURE, none])
        right = torch.tensor([*one["right"], not any(one["right"])], device=DEVICE)
        losses.append(scores.logsumexp(0) - scores.where(right, -torch.inf).logsumexp(0))
    return torch.stack(losses).mean()


def thinned(choice: Choice, others: Sequence[str]) -> Choice:
    """Its first right text, a sample of the wrong ones that favours early ones, and some of `others`."""
    right = [at for at, is_right in enumerate(choice["right"]) if is_right][:1]
    wrong = [at for at, is_right in enumerate(choice["right"]) if not is_right]
    kept = [*right, *sorted(wrong, key=lambda at: (at + 1) * random.random())][: MOST_TEXTS[choice["kind"]]]
    texts = {choice["texts"][at]: choice["right"][at] for at in kept}
    texts |= {text: False for text in random.sample(others, STRAYS) if text not in choice["texts"]}
    return choice | {"texts": list(texts), "right": list(texts.values())}


def main(language: str, file: str) -> None:
    random.seed(1)
    torch.manual_seed(1)
    lines = Path(file).read_bytes().splitlines()
    choices = [one for one in map(json.loads, lines) if one["reranker"] == language]
    texts = defaultdict(list)
    for one in choices:
        texts[one["folder"], one["kind"]] += one["texts"]
    random.shuffle(choices)
    choices = [thinned(one, texts[one["folder"], one["kind"]]) for one in choices]
    name = ENGLISH_RERANKER if language == "english" else MULTILINGUAL_RERANKER
    learner, none = Learner(name, LAYERS[name], WINDOW), torch.full([1], -1.0, device=DEVICE).requires_grad_()
    starts = range(0, len(choices), CHOICES_A_STEP)
    losses = (loss(learner, choices[at : at + CHOICES_A_STEP], none) for at in starts)
    learner.learn(losses, len(starts), RATE, none)
    learner.save(KEPT)


if __name__ == "__main__":
    main(*sys.argv[1:])
