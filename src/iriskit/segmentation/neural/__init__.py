"""The two-headed network of Lazarski et al., run by ONNX Runtime."""
