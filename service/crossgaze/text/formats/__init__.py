"""A module for each format. Each parses a string into a Document."""
