"""Fit `agent/approved/rewordings.py` on the examples in `scripts/rewordings/decision`.

Usage: python scripts/train_rewordings.py
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from fitting import MODELS
from rewording_sets import examples
from sklearn.linear_model import LogisticRegression

from wellread.agent.approved.rewordings import SPACE, Known, Rewordings, odds_against_all
from wellread.agent.weights import weights_file
from wellread.core.text.language import is_english
from wellread.memory.spaces import Vectors

STRENGTH = 0.2
# The share of rewordings that the screen may lose, and of neighbours that each decision may take for one.
# Every question waits for the answers' screen, and the decision refuses most of what that one loses.
LOST = {"questions": 0.03, "answers": 0.05}
MISTAKEN = {"questions": 0.05, "answers": 0.02}


@dataclass(frozen=True)
class Pair:
    """`kind` is `rewordings`, `neighbours`, or for a question with another answer `strangers` or `far`."""

    file: str
    asked: str
    known: Known
    kind: str

    @property
    def languages(self) -> str:
        return ("Chinese", "across", "English")[is_english(self.asked) + is_english(self.known.question)]


def labelled() -> Iterator[Pair]:
    for one in examples("decision"):
        for kind, asked in (("rewordings", one.rewordings), ("neighbours", one.neighbours)):
            yield from (Pair(one.file, question, one.known, kind) for question in asked)


def strangers(pairs: list[Pair], reader: Rewordings) -> Iterator[Pair]:
    """Each rewording beside the closest of the other approved questions, and beside any one of them.

    With only the closest, the screen would learn that an unrelated question is worth reading.
    """
    chance = random.Random(1)
    approved = list(dict.fromkeys(pair.known for pair in pairs))
    vectors = np.stack([reader.vector(Known(known.question)) for known in approved])
    for pair in (pair for pair in pairs if pair.kind == "rewordings"):
        closest = (approved[at] for at in reader.closest(pair.asked, vectors))
        yield Pair(pair.file, pair.asked, next(one for one in closest if one != pair.known), "strangers")
        yield Pair(pair.file, pair.asked, chance.choice([k for k in approved if k != pair.known]), "far")


def fitted(signals: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Weights for the signals as they are, and a bias."""
    mean, spread = signals.mean(axis=0), signals.std(axis=0) + 1e-6
    model = LogisticRegression(C=STRENGTH, max_iter=1000).fit((signals - mean) / spread, truth)
    found = model.coef_[0] / spread
    return np.append(found, model.intercept_[0] - mean @ found)


def left_out(signals: np.ndarray, pairs: list[Pair], *others: str) -> tuple[np.ndarray, np.ndarray]:
    """A row of weights against each other kind, and each pair's score by weights that left out its file.

    One row would not do: a neighbour is more like the question than a rewording is, and a stranger less.
    """
    files, kinds = np.array([pair.file for pair in pairs]), np.array([pair.kind for pair in pairs])

    def rows(among: np.ndarray) -> np.ndarray:
        used = (among & np.isin(kinds, ("rewordings", other)) for other in others)
        return np.stack([fitted(signals[own], kinds[own] == "rewordings") for own in used])

    without = {file: rows(files != file) for file in set(files)}
    odds = (without[file] @ np.append(own, 1) for file, own in zip(files, signals, strict=True))
    return rows(np.full(len(pairs), True)), np.array(list(map(odds_against_all, odds)))


def train(name: str, pairs: list[Pair], reader: Rewordings) -> dict[str, np.ndarray]:
    """The screen and the decision. Their thresholds are set on the left-out scores."""
    kinds = np.array([pair.kind for pair in pairs])
    quick = np.array([reader.quick_signals(pair.asked, pair.known) for pair in pairs])
    screen, hopes = left_out(quick, pairs, "strangers", "far")
    least_hope = np.quantile(hopes[kinds == "rewordings"], LOST[name])
    # The decision meets only what passes the screen.
    passed = np.flatnonzero(hopes > least_hope)
    read, scores = [pairs[at] for at in passed], np.full(len(pairs), -1e9)
    odds = reader.judged([(pair.asked, pair.known) for pair in read])
    decision, scores[passed] = left_out(np.c_[quick[passed], odds], read, "neighbours", "strangers")
    print(f"{name}: the screen passes {(hopes > least_hope)[kinds == 'far'].mean():.3f} of far questions")
    least = np.quantile(scores[kinds == "neighbours"], 1 - MISTAKEN[name])
    screen[:, -1] -= least_hope
    decision[:, -1] -= least
    for languages in ("all", "English", "Chinese", "across"):
        among = np.array([languages in ("all", pair.languages) for pair in pairs])
        taken = {kind: scores[among & (kinds == kind)] > least for kind in dict.fromkeys(kinds)}
        shares = (f"{own.mean():.3f} of {len(own)} {kind}" for kind, own in taken.items())
        print(f"{name}, {languages}:", ", ".join(shares))
    return {f"{name}_screen": screen.astype(np.float32), name: decision.astype(np.float32)}


def main() -> None:
    pairs, reader = list(labelled()), Rewordings(MODELS, Vectors(MODELS))
    pairs += list(strangers(pairs, reader))
    unanswered = [replace(pair, known=Known(pair.known.question)) for pair in pairs]
    arrays = train("answers", pairs, reader) | train("questions", unanswered, reader)
    np.savez_compressed(weights_file("rewordings", SPACE), **arrays)


if __name__ == "__main__":
    main()
