"""Write a trained model for ONNX Runtime."""
