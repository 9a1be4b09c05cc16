"""Tutors, which label situations from a language's definitions, and learners of those labels."""
