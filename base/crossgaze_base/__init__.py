"""What training, export and the service all need."""
