"""Folders of made-up text, and a look at what a library holds."""

import os
import random
import time

WORDS = (
    "pump valve filter sensor cable bracket gasket motor panel switch inspect replace tighten clean measure "
    "weekly yearly northern coastal spare worn sealed copper steel plant depot crew log report pressure"
).split()


def write(path, text):
    """Write a file that looks as if it had been there for a while."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    os.utime(path, (time.time() - 60,) * 2)
    return path


def sentence(rng, words=9):
    return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."


def fill(folder, files, sections):
    """Each section is one short passage, with a code of its own."""
    rng = random.Random(folder.name)
    for number in range(files):
        parts = [
            f"## Step {at}\n\n{sentence(rng, 6)} Code {folder.name}{number}x{at}." for at in range(sections)
        ]
        write(folder / f"{number:03}.md", "\n\n".join(parts))
    return folder


def sources(assistant):
    return [document.source for document in assistant.documents.page(limit=1000).documents]


def counts(report):
    return report.added, report.updated, report.removed, report.unchanged


def reasons(problems):
    return {problem.source: problem.reason for problem in problems}
