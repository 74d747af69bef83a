"""Turns checkpoints into bundles: `readers` load them, and `graphs` build their ONNX. Internal."""
