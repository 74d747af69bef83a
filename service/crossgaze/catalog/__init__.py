"""Which models exist, where they come from, which serve a pair, and which are loaded."""
