"""What fine-tuning needs of the service: the model's frame, and text as serving shows it."""
