"""Prepare a model and its data for fine-tuning, with the same text handling as in serving."""
