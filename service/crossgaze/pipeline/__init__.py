"""The steps between a request and its result, which join text and engine."""
