"""An embodied agent that learns a tutor's sentences about a table of several objects."""

from praxeme.agents.learner.tabletop.agent import TabletopAgent
from praxeme.agents.learner.tabletop.meanings import TaggedSentence
from praxeme.agents.learner.tabletop.parsing import SentenceReading
from praxeme.agents.learner.tabletop.replies import Reply

__all__ = ["Reply", "SentenceReading", "TabletopAgent", "TaggedSentence"]
