"""Train the intent classifier on the examples in scripts/intents.

Usage: python scripts/train_intents.py [--judge]

With --judge, each file is also left out in turn and scored. The files have different writers and subjects.
"""

import random
import sys
from collections.abc import Iterator, Sequence

import numpy as np
from fitting import fit, labelled, matrix
from sklearn.linear_model import LogisticRegression
from train_facts import by_subject

from wellread.agent.weights import weights_file
from wellread.core.text.classifier import word_features, words_of
from wellread.core.text.language import is_chinese
from wellread.memory.spaces import SPACES, Space
from wellread.memory.words import FIRST_PERSON

WITH_A_TOPIC = {"forget", "summary", "compare", "survey"}
NO_NEWS = ("moments", "correction")
# How many messages that do two things are made, in each language, of two that do one.
JOINED = {
    "documents remember": 400,
    "remember summary": 250,
    "forget remember": 250,
    "documents person": 200,
    "documents self": 200,
}
JOINTS = {False: (", ", " ", ". ", ", and ", " also "), True: ("，", " ", "。", "，另外", "，顺便")}

Example = tuple[str, str, str]


def unmarked(line: str) -> str:
    return line.replace("{", "").replace("}", "")


def joined(given: Sequence[Example], *, chinese: bool) -> Iterator[Example]:
    chance, own = random.Random(0), [one for one in given if is_chinese(one[2]) == chinese]
    for reading, count in JOINED.items():
        parts = [[line for _, labels, line in own if labels == label] for label in reading.split()]
        for _ in range(count):
            first, second = chance.sample([chance.choice(lines) for lines in parts], 2)
            yield "joined", reading, first.rstrip(".。") + chance.choice(JOINTS[chinese]) + second


def train(space: Space, *, judge: bool) -> None:
    given = list(labelled("intents", space))
    yeses = {tuple(words_of(line)[1]) for _, reading, line in given if reading == "yes"}
    # A bare "ok" is thanks after an answer, and a yes after a question. Only then does the label matter.
    given = [one for one in given if one[1] != "thanks" or tuple(words_of(one[2])[1]) not in yeses]
    # Memory's examples add what people ask and tell of. One with no "I" may be for the documents.
    given += [("facts", "self", text) for _, text in by_subject("?", space) if FIRST_PERSON.search(text)]
    given += [("facts", "remember", text) for s, text in by_subject("=>", space) if not s.startswith(NO_NEWS)]
    made = [*joined(given, chinese=False), *(joined(given, chinese=True) if space != "english" else ())]
    files, readings, lines = zip(*given, *made, strict=True)
    arrays = fit(list(map(unmarked, lines)), readings, space, files if judge else ())

    # The joined messages would only blur where a topic ends.
    common, around, inside = set(arrays["common"]), [], []
    for line in (line for _, reading, line in given if WITH_A_TOPIC & set(reading.split())):
        spans, words = words_of(unmarked(line))
        around += word_features(words, common)
        inside += [line.find("{") <= start < line.rfind("}") - 1 for start, _ in spans]
    codes, held = matrix(around)
    topic = LogisticRegression(fit_intercept=False, max_iter=300).fit(held, inside).coef_[0]
    np.savez_compressed(
        weights_file("intents", space),
        agreeing=np.array(sorted({word for words in yeses for word in words} - {"?"})),
        topic_codes=codes,
        topic=topic.astype(np.float16),
        **arrays,
    )


if __name__ == "__main__":
    for each in SPACES:
        train(each, judge="--judge" in sys.argv)
