"""Tell the values of a resource that are no prose, and so are left as they are."""
