"""What differs from one language or script to another."""
