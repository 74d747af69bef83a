"""Continue a pretrained model on token ids, with transformers."""
