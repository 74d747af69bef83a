"""Beam search with its constraints, and the scoring of given translations."""
