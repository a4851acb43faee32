"""ONNX graphs of the `net` method: its two networks, and the whole pipeline as one file."""
