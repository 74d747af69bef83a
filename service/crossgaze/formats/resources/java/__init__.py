"""Java's .properties files, and the MessageFormat patterns in them."""
