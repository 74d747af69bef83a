"""Work out which translation belongs to which source, and who wrote it."""
