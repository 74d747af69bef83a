"""XLIFF 1.2 and 2.x, as a file to translate (resource.py) and as a memory (pairs.py)."""
