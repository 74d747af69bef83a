"""Whole files: a filter for each type, and `kinds` to choose one by suffix."""
