"""Download checkpoints from the Hugging Face hub and from Mozilla's registry."""
