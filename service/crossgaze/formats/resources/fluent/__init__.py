"""Fluent's .ftl files."""
