"""Keep translated files up to date with their sources, and never undo a person's work."""
