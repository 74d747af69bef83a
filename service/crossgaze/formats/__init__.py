"""File formats. Each has a filter, and file_types.py chooses one by a file's suffix."""
