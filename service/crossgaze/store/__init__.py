"""What replicas share: glossaries, document jobs and counts of use. Nothing else is stored."""
