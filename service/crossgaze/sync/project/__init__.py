"""A project's settings, and the files that they name."""
