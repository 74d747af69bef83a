"""Models in ONNX Runtime: devices, sessions and memory."""
