"""Strings and spans into them. Nothing here knows about ONNX."""
