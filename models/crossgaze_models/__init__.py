"""PyTorch architectures and training. Internal; importing this package loads no torch."""
