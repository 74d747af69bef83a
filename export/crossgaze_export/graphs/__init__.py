"""ONNX graphs, built operator by operator from the weights."""
