"""Sweeps: one scenario run over a grid of languages, seeds and settings, with a results table."""

from praxeme.experiments.sweeps.plan import SweepPlan, read_plan
from praxeme.experiments.sweeps.results import SweepResults
from praxeme.experiments.sweeps.running import run_sweep

__all__ = ["SweepPlan", "SweepResults", "read_plan", "run_sweep"]
