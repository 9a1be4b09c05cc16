"""Tessler and Goodman's model of generics, habituals and causals.

>>> priors = {
...     "kind": ["mosquitos", "robins", "lions"] * 2,
...     "property": ["carry malaria"] * 3 + ["are female"] * 3,
...     "percent": [30, 0, 0, 50, 50, 50],
... }
>>> items = {"kind": ["Mosquitos", "Robins"], "property": ["carry malaria", "are female"]}
>>> endorse(priors, items).values.round(1)
array([0.9, 0.5])
"""

from praxeme.generics.fitting import GenericsFit, fit
from praxeme.generics.model import bin_of, listener, pragmatic_listener, speaker
from praxeme.generics.predict import (
    Endorsements,
    Interpretations,
    SpeakerSettings,
    endorse,
    interpret,
)
from praxeme.generics.priors import Prior
from praxeme.generics.ratings import PrevalenceRatings, read_ratings

__all__ = [
    "Endorsements",
    "GenericsFit",
    "Interpretations",
    "PrevalenceRatings",
    "Prior",
    "SpeakerSettings",
    "bin_of",
    "endorse",
    "fit",
    "interpret",
    "listener",
    "pragmatic_listener",
    "read_ratings",
    "speaker",
]
