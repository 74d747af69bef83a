"""Qt Linguist's translation files: .ts."""
