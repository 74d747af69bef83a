"""Continuous batching: which sentences run together, when, and on which worker thread."""
