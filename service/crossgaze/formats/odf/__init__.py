"""What the OpenDocument filter knows of the format's XML."""
