"""Teach the multilingual entailment model to tell a rewording from a neighbouring question.

Usage: python scripts/tune_rewordings.py

It takes about 70 minutes on one core. Run `train_rewordings.py` afterwards.
"""

import random
from collections.abc import Sequence
from typing import Any

import torch
from rewording_sets import Example, examples
from tqdm import tqdm
from tuning import DEVICE, Learner

from wellread.core.models.deberta import WINDOW
from wellread.core.models.local import MULTILINGUAL_ENTAILMENT

LAYERS = 8
RATE = 7e-4
# A gap has no answer, so this share of the pairs is read without one.
UNANSWERED = 0.3
PAIRS_A_STEP = 16

Pair = tuple[str, str, bool]


def pairs_of(example: Example, stranger: Example) -> list[Pair]:
    """Its own question teaches that the more alike is not the more suspect."""
    known = example.known
    asked = dict.fromkeys(example.rewordings, True) | dict.fromkeys(example.neighbours, False)
    asked |= random.choice([{known.question: True}, *[{one: False} for one in stranger.rewordings[:3]]])
    return [
        (known.question if random.random() < UNANSWERED else known.whole, question, is_same)
        for question, is_same in asked.items()
    ]


def loss(learner: Learner, pairs: Sequence[Pair]) -> torch.Tensor:
    """A rewording is entailed, and any other question is not."""
    logits = learner.logits([pair[:2] for pair in pairs])
    truth = torch.tensor([float(pair[2]) for pair in pairs], device=DEVICE)
    return torch.binary_cross_entropy_with_logits(logits[:, 0] - logits[:, 1:].logsumexp(1), truth).mean()


def only_near_places(attention: Any, given: tuple[Any, ...], named: dict[str, Any]) -> None:
    """DeBERTa works out 512 relative positions, however short the text. Most can be left out."""
    length, middle = given[0].shape[1], attention.position_buckets
    attention.pos_ebd_size = length
    named["rel_embeddings"] = named["rel_embeddings"][middle - length : middle + length]


def main() -> None:
    random.seed(1)
    torch.manual_seed(1)
    found = examples("model")
    # Each file has a matter only once, so the example before is on a near subject and needs another answer.
    pairs = [pair for at, one in enumerate(found) for pair in pairs_of(one, found[at - 1])]
    random.shuffle(pairs)
    # Steps whose pairs are of like length need little padding.
    pairs.sort(key=lambda pair: len(f"{pair[0]}{pair[1]}".encode()) // 20)
    steps = [pairs[at : at + PAIRS_A_STEP] for at in range(0, len(pairs), PAIRS_A_STEP)]
    random.shuffle(steps)
    learner = Learner(MULTILINGUAL_ENTAILMENT, LAYERS, WINDOW)
    for layer in learner.model.base_model.encoder.layer:
        layer.attention.self.register_forward_pre_hook(only_near_places, with_kwargs=True)
    learner.learn((loss(learner, step) for step in tqdm(steps)), len(steps), RATE)
    learner.save()


if __name__ == "__main__":
    main()
