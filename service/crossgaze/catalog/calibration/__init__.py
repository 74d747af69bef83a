"""Use a new model's first translations to find its alignment heads and check that it works."""
