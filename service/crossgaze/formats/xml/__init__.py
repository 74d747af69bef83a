"""XML files as trees of spans."""
