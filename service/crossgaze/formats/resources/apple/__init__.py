"""Apple's resource files: .strings, .stringsdict and .xcstrings."""
