"""On the way out: from the tokens that a model wrote to text in its document."""
