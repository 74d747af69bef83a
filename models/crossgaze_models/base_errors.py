"""The root of the error tree. It lives in the lowest package so that all three can raise it."""


class CrossgazeError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""


class ModelError(CrossgazeError):
    """A checkpoint or bundle is missing, damaged or of a kind that cannot be read."""
