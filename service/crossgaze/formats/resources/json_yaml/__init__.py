"""JSON, ARB and YAML resource files."""
