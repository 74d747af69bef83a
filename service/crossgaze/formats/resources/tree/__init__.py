"""What the resource formats share: a tree of keys and values, which is read, cut and merged."""
