"""A bag-of-words baseline, which has the agent's words, camera and arm, but not its parser."""

from collections import Counter

import numpy as np

from praxeme.agents.learner.tabletop import Reply, SentenceReading, TabletopAgent
from praxeme.core.tabletop import RGBDImage


class BagOfWordsBaseline:
    """Tries every assignment of roles that the markers allow, the commonest set of roles first."""

    def __init__(self, agent: TabletopAgent) -> None:
        self._agent = agent
        self._counts = Counter((s.type, frozenset(s.roles)) for s in agent.knowledge.sentences)

    def reply(self, text: str, image: RGBDImage, rng: np.random.Generator) -> Reply:
        """Reply to the first reading of `text` that is feasible in `image`."""
        words = self._agent.knowledge.word_table.segment_text(text)
        sentences = self._agent.parser.list_taggings(words)
        sentences = [sentences[index] for index in rng.permutation(len(sentences))]
        sentences.sort(key=lambda s: -self._counts[s.type, frozenset(s.roles)])
        responder = self._agent.create_responder(image, rng)
        replies = (responder.try_reading(SentenceReading(s, 1 / len(sentences))) for s in sentences)
        return next((reply for reply in replies if not reply.is_refusal), Reply("unclear"))
