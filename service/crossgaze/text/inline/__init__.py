"""The one model of inline content, which every format is read into, and the rules on it."""
