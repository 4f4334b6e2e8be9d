"""The bundled networks, detectors and encoders, and how to find and read a model's file."""
