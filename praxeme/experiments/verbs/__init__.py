"""Verb experiments: exploration, training, and evaluation of labelling and obeying."""
