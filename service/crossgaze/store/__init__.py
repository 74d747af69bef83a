"""The database that replicas share. It holds only glossaries, document jobs and usage counts."""
