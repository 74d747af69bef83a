"""The glossaries and document jobs that replicas share. Nothing else is stored."""
