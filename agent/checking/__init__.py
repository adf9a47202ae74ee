"""Checking a model's sentences against what the turn retrieved."""

from wellread.agent.checking.checker import Checked, Ranker, Verdict, check_sentence
from wellread.agent.checking.evidence import Evidence

__all__ = ["Checked", "Evidence", "Ranker", "Verdict", "check_sentence"]
