"""What a new model's first translations show: its alignment heads, and whether it works."""
