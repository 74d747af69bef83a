"""On the way in: from a block of text to the tokens that a model reads."""
