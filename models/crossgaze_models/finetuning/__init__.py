"""Fine-tune a pretrained model on sentence pairs that are already tokenised."""
