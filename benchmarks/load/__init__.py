"""The service under many requests at once."""
