"""Data types and utilities that every other package depends on."""
