"""The cache of exported models on disk."""
