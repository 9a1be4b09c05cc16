"""Experiments on generalisations: fits to human judgements, and learning in simulation."""
