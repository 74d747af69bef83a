"""Checkpoint readers, one module for each family of models."""
