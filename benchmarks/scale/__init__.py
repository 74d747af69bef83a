"""Time and memory as inputs grow."""
