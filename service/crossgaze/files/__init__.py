"""Translate whole files: a module for each type, and `kinds` to choose one by suffix."""
