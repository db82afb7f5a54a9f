"""The modules in which ONNX Runtime defines what libraries import."""
