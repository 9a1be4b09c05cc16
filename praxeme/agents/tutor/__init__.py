"""Tutors: speakers that describe situations and judge descriptions.

`protocol` defines the interface. `verbs`, `sentences`, `scenes` and `generics` implement it, each
from the same word declarations.
"""

from praxeme.agents.tutor.loading import load_tutor
from praxeme.agents.tutor.protocol import BaseTutor, check_tutor
from praxeme.agents.tutor.verbs import LanguageTutor, Tutor, Utterances

__all__ = ["BaseTutor", "LanguageTutor", "Tutor", "Utterances", "check_tutor", "load_tutor"]
