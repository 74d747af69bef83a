"""CUDA graphs, and the device memory that they need."""
