"""Array functions and ONNX calls: no I/O beyond loading the models, and no clock."""
