"""Local models, prepared once and served by onnxruntime."""
