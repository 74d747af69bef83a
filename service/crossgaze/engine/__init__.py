"""Token ids in, hypotheses and attention out. Nothing here knows about text."""
