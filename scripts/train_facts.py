"""Fit the models that read a user's words, on the examples in scripts/facts and scripts/intents.

Usage: python scripts/train_facts.py [voices] [clauses] [texts] [topics]

With no argument it fits them all. `texts` is the classifiers of subject, stance, question and language, and
the networks that compare two texts.
"""

import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from fitting import MODELS, Examples, fit, labelled, matrix
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from wellread.core.text.classifier import BYTE_SCALE, FALL, word_features, words_of
from wellread.core.text.language import is_chinese
from wellread.memory.facts.reading.comparing import bearing_signals, change_signals, note_signals
from wellread.memory.facts.reading.said import Said, weights_file
from wellread.memory.spaces import SPACES, Space, Vectors, space_of
from wellread.memory.words import key_words

VECTORS = Vectors(MODELS)
TALK = {"greeting", "thanks", "complaint", "yes", "no"}
FILLINGS = 8
NOTES = {"answers": "matter", "beside": "general"}
OF_OTHERS = ("relatives", "friends", "colleagues")
# Chosen by leaving out each example in turn.
RIDGE, WORD_SHARE = 0.07, 0.07
# A word that is used of this many subjects names none of them.
FREQUENT = 6
# For each classifier and text, the chances that it would give had it never seen the text.
UNSEEN: defaultdict[str, dict[str, dict[str, float]]] = defaultdict(dict)


def save(name: str, **arrays: object) -> None:
    np.savez_compressed(weights_file(name), **arrays)


def examples(folder: str, space: Space = "multilingual") -> list[tuple[str, str]]:
    return [(label, text.replace("\\n", "\n")) for _, label, text in labelled(f"facts/{folder}", space)]


def by_subject(marks: str, space: Space = "multilingual") -> list[tuple[str, str]]:
    """The subjects' lines with these marks, where a statement has `=`."""
    lines = ((s, t if t[:2] in ("? ", "~ ", "> ") else f"= {t}") for s, t in examples("subjects", space))
    return [(subject, line[2:]) for subject, line in lines if line[0] in marks]


def is_lasting(subject: str) -> bool:
    return not subject.endswith("passing") and not subject.startswith("correction")


def is_single(subject: str) -> bool:
    return subject.endswith((":one", ":usual"))


def voices(space: Space) -> list[tuple[str, str]]:
    """Each voice and text. A line with a gap is filled in several ways."""
    found = []
    for _, reading, text in labelled("intents", space):
        labels = set(reading.split())
        voice = "mixed" if "remember" in labels else "talk" if labels <= TALK else "ask"
        found.append(("fact" if reading == "remember" else voice, text.replace("{", "").replace("}", "")))
    found += [("ask", text) for _, text in by_subject("?", space)]
    found += [("fact" if is_lasting(s) else "remark", text) for s, text in by_subject("=>", space)]
    # Sentences of documents, which state things and are about nobody.
    found += [("remark", line.split(" || ")[0]) for *_, line in labelled("restatements", space)][::3]
    told = [text for s, text in by_subject("=>", space) if is_lasting(s) and "instruction" not in s]
    own = [text for s, text in by_subject("=>", space) if is_single(s) and "instruction" not in s]
    found += [("remark", retold(text, "outsiders")) for text in own[::3]]
    found += [("fact", retold(text, "family")) for text in own[1::9]]
    fillings = defaultdict(list)
    for gap, texts in (("{}", told), ("{remark}", [text for voice, text in found if voice == "remark"])):
        for text in texts:
            fillings[gap, is_chinese(text)].append(text)
    for voice, text in examples("voices", space):
        if gap := next((gap for gap in ("{}", "{remark}") if gap in text), ""):
            chosen = random.Random(text).sample(fillings[gap, bool(re.search("[一-鿿]", text))], FILLINGS)
            found += [(voice, text.replace(gap, one)) for one in chosen]
        else:
            found.append((voice, text))
    return found


def train_voices() -> None:
    for space in SPACES:
        labels, texts = zip(*voices(space), strict=True)
        # Half of the examples end in a full stop, so that punctuation predicts nothing.
        texts = [t + ".。"[is_chinese(t)] * (len(t) % 2 and t[-1].isalnum()) for t in texts]
        save(f"voices-{space}", **fit(texts, labels, space, marks=True, strength=10))


def train_clauses() -> None:
    """Single clauses are joined in pairs, and the model learns where."""
    chance, pools = random.Random(0), defaultdict(list)
    leads = tuple(text for voice, text in examples("voices") if voice == "talk")
    for voice, text in voices("multilingual"):
        words, chinese = words_of(text)[1], is_chinese(text)
        single = not re.search(
            r"[,，:：.。\n]|[一-鿿] | (?:and|but|so) (?:i|my|im)\b", text.rstrip(".。"), re.I
        )
        is_whole = voice != "part" and not text.lower().startswith(leads) and 2 + chinese < len(words)
        if single and (voice == "talk" or is_whole):
            pools[voice, chinese].append(words)
    rows = [(words, set[int]()) for pool in pools.values() for words in pool]
    for chinese, joiners in ((False, ["", "", "", "and", "and", "but", "so", "because"]), (True, [""])):
        pools["lead", chinese] = [words_of(text)[1] for text in leads if is_chinese(text) == chinese]
        for first, second, count in (
            ("fact", "ask", 3000),
            ("ask", "fact", 700),
            ("fact", "fact", 1500),
            ("lead", "fact", 700),
            ("lead", "remark", 300),
        ):
            for _ in range(count):
                left, right = chance.choice(pools[first, chinese]), chance.choice(pools[second, chinese])
                joiner = [] if first == "lead" else chance.choice(joiners).split()
                rows.append(([*left, *joiner, *right], {len(left), len(left) + len(joiner)}))
    uses = Counter(word for words, cuts in rows if not cuts for word in set(words))
    common = {word for word, count in uses.items() if count >= 15}
    codes, held = matrix([own for words, _ in rows for own in word_features(words, common)[1:]], least=6)
    begins = [at in cuts for words, cuts in rows for at in range(1, len(words))]
    model = LogisticRegression(C=0.5, max_iter=200).fit(held, begins)
    save(
        "clauses",
        beginnings_codes=codes,
        beginnings=(np.round(model.coef_[0] * 16) / 16).astype(np.float16),
        bias=model.intercept_[0],
        common=np.array(sorted(common)),
    )


def train_ridge(
    name: str, space: Space, given: Sequence[tuple[str, str]], *, by_example: bool = False, **more: object
) -> None:
    """Ridge regression gives each example's scores as if it had been left out, at no further cost."""
    texts, labels = zip(*{text: label for label, text in given}.items(), strict=True)
    rows, (readings, right) = (
        Examples(texts, space, marks=True, least=2),
        np.unique(labels, return_inverse=True),
    )
    targets = np.eye(len(readings), dtype=np.float32)[right]
    bias, inputs = targets.mean(axis=0), rows.inputs
    meaning, words = inputs[:, : -len(rows.codes)].toarray(), inputs[:, -len(rows.codes) :]
    kept = np.clip(np.rint(meaning * BYTE_SCALE), -127, 127).astype(np.int8)
    kernel = np.exp(FALL * (meaning @ meaning.T - 1)) if by_example else meaning @ meaning.T / 3
    kernel += WORD_SHARE * (words @ words.T).toarray()
    inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(texts), dtype=np.float32))
    dual = inverse @ (targets - bias)
    unseen = targets - dual / np.diag(inverse)[:, None]
    sharpness = max(range(2, 30), key=lambda s: log_softmax(s * unseen, 1)[targets > 0].mean())
    weights = np.vstack([dual if by_example else meaning.T @ dual / 3, WORD_SHARE * (words.T @ dual)])
    arrays = rows.arrays(readings, sharpness * weights, sharpness * bias)
    arrays |= {"examples": kept, "meaning": arrays["meaning"].astype(np.float16)} if by_example else {}
    save(f"{name}-{space}", **arrays, **more)
    print(f"{name}, {space}: {(unseen.argmax(1) == right).mean():.3f} of {len(texts)} right when left out")
    for text, chances in zip(texts, softmax(sharpness * unseen, 1).tolist(), strict=True):
        if space_of(text) == space:
            UNSEEN[name][text] = dict(zip(readings.tolist(), chances, strict=True))


class Unseen(Said):
    """An example as the classifiers would read it at first sight."""

    def __init__(self, text: str) -> None:
        super().__init__(text, VECTORS)

    def chances(self, classifier: str) -> dict[str, float]:
        return UNSEEN[classifier].get(self.text) or super().chances(classifier)


class Sayings(dict[str, Said]):
    def __missing__(self, text: str) -> Said:
        return self.setdefault(text, Unseen(text))


SAID = Sayings()


def written_changes(space: Space = "multilingual") -> list[tuple[str, str, str]]:
    cases = ((label, text.split(" | ")) for label, text in examples("changes", space))
    return [(label, said[0], later) for label, said in cases for later in said[1:]]


@cache
def people(chinese: bool, among: str) -> list[str]:
    lines = [line for label, line in examples("people") if among in ("", label)]
    return [one for line in lines for one in line.split(" | ") if is_chinese(one) == chinese]


def retold(text: str, among: str = "") -> str:
    """The statement as it would be made of someone else. Its grammar need not be right."""
    chinese = is_chinese(text)
    who = random.Random(text).choice(people(chinese, among))
    own = {"我": who, "i": who, "we": who, "my": f"{who}'s", "our": f"{who}'s"}
    own |= dict.fromkeys(("i'm", "im", "i am", "we're"), f"{who} is")
    own |= dict.fromkeys(("i've", "ive", "i have", "we've"), f"{who} has")
    first = re.search(r"我|\b(?:i am|i have|(?:i|we)(?:'?m|'?ve|'re)?|my|our)\b", text, re.I)
    if first is None:
        return who + " " * (not chinese) + text
    return text[: first.start()] + own.get(first[0].lower(), who) + text[first.end() :]


def train_classifiers() -> None:
    used = Counter(term for _, term in {(s, t) for s, text in by_subject("=>?~") for t in key_words(text)})
    frequent = np.array(sorted(term for term, count in used.items() if count >= FREQUENT))
    for space in SPACES:
        train_ridge("subjects", space, by_subject("=>?~", space), by_example=True, frequent=frequent)
        pairs = written_changes(space)
        stances = [({"replace": "ends", "both": "adds"}.get(label, "states"), new) for label, _, new in pairs]
        stances += [("states", old) for _, old, _ in pairs]
        stances += [("theirs" if s.startswith(OF_OTHERS) else "states", t) for s, t in by_subject("=", space)]
        stances += [("ends", text) for _, text in by_subject(">", space)]
        stances += [("theirs", retold(text)) for s, text in by_subject("=>", space) if is_single(s)]
        stances += [("theirs", retold(new)) for label, _, new in pairs[::2] if label == "replace"]
        train_ridge("stances", space, stances)
        asked = [("matter", text) for _, text in by_subject("?", space)]
        asked += [(NOTES[label], text.split(" => ")[0]) for label, text in examples("notes", space)]
        general = [("general", text) for _, label, text in labelled("intents", space) if label == "documents"]
        train_ridge("questions", space, general[::6] + asked + examples("questions", space))
        train_ridge("languages", space, examples("languages", space))


def train_network(name: str, signals: Sequence[Sequence[float]], labels: Sequence[object]) -> None:
    """The mean of a few small networks, which is steadier than any one, saved as one wide network."""
    rows = np.array(signals, np.float32)
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    steps = {"learning_rate_init": 0.01, "batch_size": min(512, len(rows) // 8), "tol": 3e-4}
    make = partial(MLPClassifier, (16,), "tanh", alpha=0.03, **steps)
    models = [make(random_state=seed).fit((rows - mean) / spread, labels) for seed in range(5)]
    inner = np.hstack([model.coefs_[0] for model in models]) / spread[:, None]
    outer = np.vstack([model.coefs_[1] for model in models]) / len(models)
    outer_bias = np.mean([model.intercepts_[1] for model in models], axis=0)
    # Of two classes, the first has no output of its own.
    padding = (int(len(outer_bias) == 1), 0)
    save(
        name,
        inner=inner,
        inner_bias=np.concatenate([model.intercepts_[0] for model in models]) - mean @ inner,
        outer=np.pad(outer, ((0, 0), padding)),
        outer_bias=np.pad(outer_bias, padding),
    )
    print(f"{name}: {len(rows)} pairs, loss {np.mean([model.loss_ for model in models]):.3f}")


def grouped(marks: str) -> defaultdict[tuple[str, bool], list[str]]:
    groups = defaultdict(list)
    for subject, text in by_subject(marks):
        if not subject.startswith("correction"):
            groups[subject, is_chinese(text)].append(text)
    return groups


def train_changes() -> None:
    """On a subject of which a person has one, a change ends a statement, and another statement may.

    Across subjects, or from one person to another, nothing does.
    """
    chance, stated, changed = random.Random(0), grouped("="), grouped(">")
    pairs = written_changes() * 4
    pairs += [("both", old, retold(new)) for label, old, new in written_changes()[::2] if label == "replace"]
    told = [(subject, text) for (subject, _), texts in grouped("=>").items() for text in texts]
    profiles = np.array([SAID[text].subjects for _, text in told])
    for (subject, chinese), texts in stated.items():
        for old in texts if is_lasting(subject) else ():
            other = [one for one in texts if one != old]
            later = changed[subject, chinese != (chance.random() < 0.1)]
            if is_single(subject):
                for new in chance.sample(later, min(3, len(later))):
                    is_plain = subject.endswith(":one") or SAID[old].terms & SAID[new].terms
                    pairs.append(("replace" if is_plain else "unsure", old, new))
                for new in chance.sample(other, min(2, len(other))):
                    is_plain = "instruction" in subject or SAID[old].words[:3] == SAID[new].words[:3]
                    label = "replace" if is_plain else "unsure"
                    pairs.append((label if subject.endswith(":one") else "both", old, new))
                pairs += [("both", old, retold(new)) for new in chance.sample(later + other, 2)]
                pairs += [("both", retold(old), chance.choice(later + other))]
            else:
                unlike = [new for new in other + later if not SAID[new].rare & SAID[old].rare]
                pairs += [("both", old, new) for new in chance.sample(unlike, min(3, len(unlike)))]
            # Those that look most alike, and a few at random.
            near = np.argsort(-(profiles @ SAID[old].subjects))[:80].tolist()
            others = [told[at] for at in chance.sample(near, 8)] + chance.sample(told, 3)
            pairs += [("both", old, new) for its, new in others if its != subject]
            pairs += [("once", old, old)] if chance.random() < 0.1 else []
    # Likes and dislikes are often worded alike, and are all true at once.
    liked = [SAID[text] for voice, text in examples("voices") if voice == "fact" and "{" not in text]
    liked = [said for said in liked if said.kind == "preference" and said.likeliest("stances") != "ends"]
    for old in liked:
        alike = sorted((new for new in liked if new is not old), key=lambda new: -len(new.terms & old.terms))
        pairs += [("both", old.text, new.text) for new in chance.sample(alike[:12], 3)]
    train_network(
        "changes",
        [change_signals(SAID[old], SAID[new]) for _, old, new in pairs],
        [label for label, *_ in pairs],
    )


def train_bearing(name: str, cases: Sequence[tuple[str, str, Sequence[str], Sequence[str]]]) -> None:
    """Each case is a query, its subject, and texts that bear on it and that do not. Other talk is added."""
    chance, told, signals, labels = random.Random(0), grouped("=>"), [], []
    for query, subject, right, wrong in cases:
        own = [key for key in told if key[0] != subject and key[1] == is_chinese(query)]
        others = [chance.choice(told[key]) for key in chance.sample(own, chance.choice((2, 8, 14)))]
        # At times the user has never said it.
        right = right if chance.random() < 0.8 else ()
        texts = [*right, *wrong, *others]
        signals += bearing_signals(SAID[query], [SAID[text] for text in texts]).tolist()
        labels += [text in right for text in texts]
    train_network(name, signals, labels)


def train_answers_and_forgetting() -> None:
    chance, told = random.Random(0), grouped("=>")

    def by_subjects(marks: str) -> list[tuple[str, str, Sequence[str], Sequence[str]]]:
        cases = []
        for (subject, chinese), queries in grouped(marks).items():
            for query in queries * 3:
                texts = told[subject, chinese != (chance.random() < 0.1)]
                # On a wide subject, only the nearer half of the statements answer a question.
                nearest = sorted(texts, key=lambda text: -SAID[query].cosine(SAID[text]))
                texts = texts if is_single(subject) else nearest[: len(texts) // 2 + 1]
                right = chance.sample(texts, min(len(texts), chance.randint(1, 2)))
                theirs = (
                    [retold(chance.choice(texts))] if is_single(subject) and chance.random() < 0.5 else []
                )
                cases.append((query, subject, right, theirs))
        return cases

    answers = [text.split(" => ") for _, text in examples("answers")]
    train_bearing("answers", by_subjects("?") + [(asked, "", [said], ()) for asked, said in answers] * 3)
    named = []
    for (subject, _), texts in told.items():
        for text in texts:
            # A request that names one thing does not mean the others of its kind.
            words = [word for word in re.findall(r"[A-Za-z]{4,}", text) if key_words(word) & SAID[text].rare]
            matter = chance.choice([*words[-1:], text])
            others = [other for other in texts if not SAID[other].rare & SAID[matter].rare]
            if chance.random() < 0.4 and not is_single(subject):
                named.append((matter, subject, [text], chance.sample(others, min(2, len(others)))))
    for _, line in examples("forgetting") * 3:
        matter, goes, stays = re.split(" => | <> ", line)
        subject = max(chances := SAID[matter].chances("subjects"), key=chances.__getitem__)
        named.append((matter, subject, goes.split(" | "), stays.split(" | ")))
    train_bearing("forgetting", by_subjects("~") * 2 + named)


def train_notes() -> None:
    """Each question also meets some other question's text."""
    cases = [(label, *line.split(" => ")) for label, line in examples("notes")]
    cases += [("beside", asked, cases[at - 7][2]) for at, (_, asked, _) in enumerate(cases)][::2]
    signals = []
    for _, asked, text in cases:
        reranker = MODELS.reranker(english=not is_chinese(asked + text))
        signals += note_signals(SAID[asked], [SAID[text]], reranker).tolist()
    train_network("notes", signals, [label == "answers" for label, *_ in cases])


def train_texts() -> None:
    train_classifiers()
    train_changes()
    train_answers_and_forgetting()
    train_notes()


def train_topics() -> None:
    """One direction for each area of life, without what all of them share."""
    lines = [text.split(" | ") for _, _, text in labelled("facts/topics", "multilingual")]
    directions = {}
    for space in SPACES:
        own = ([phrase for phrase in line if space != "english" or phrase.isascii()] for line in lines)
        means = unit(np.array([VECTORS.many(phrases, space).mean(axis=0) for phrases in own]))
        directions[space] = unit(means - means.mean(axis=0))
    save("topics", **directions)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


if __name__ == "__main__":
    parts = {"voices": train_voices, "clauses": train_clauses, "texts": train_texts, "topics": train_topics}
    for part in sys.argv[1:] or parts:
        parts[part]()
