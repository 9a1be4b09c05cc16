"""Experiments: their registry, scenarios, runs and sweeps, and one package for each type."""
