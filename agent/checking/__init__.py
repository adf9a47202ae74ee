"""Checking a model's sentences against what the turn retrieved."""

from wellread.agent.checking.checker import Checked, Verdict, check_sentence
from wellread.agent.checking.evidence import Evidence
from wellread.agent.checking.translation import Ranker

__all__ = ["Checked", "Evidence", "Ranker", "Verdict", "check_sentence"]
