"""Recording NumPy code and a voice's stored graphs as one ONNX graph, without the `onnx` package.

Code is traceable if it branches on no array's values, and takes lengths from `shape`, not `len`.
"""
