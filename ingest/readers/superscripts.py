"""Keeps a raised number apart from the one before it: ten cubed is 10^3, and never 103."""

import re

# Noncharacters, which a reader puts around raised text.
UP, DOWN = "\ufdd9", "\ufdda"

_AFTER_NUMBER = re.compile(rf"(?<=\d){UP}+(?=[-−+]?\d)")


def levelled(text: str) -> str:
    """The text without its marks."""
    if UP in text:
        text = _AFTER_NUMBER.sub("^", text.replace(DOWN + UP, "")).replace(UP, "")
    return text.replace(DOWN, "")
