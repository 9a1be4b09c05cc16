"""Checking a language on explored episodes, and comparing two languages."""
