"""Apple's resource files: .strings and .xcstrings."""
