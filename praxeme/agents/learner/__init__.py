"""Learners, which receive episodes and utterances but never a tutor's definitions."""

from praxeme.agents.learner.planner import ImpossibleCommandError
from praxeme.agents.learner.verbs import Learner

__all__ = ["ImpossibleCommandError", "Learner"]
