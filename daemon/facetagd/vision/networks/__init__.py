"""Loading ONNX networks, and rewriting them for speed."""
