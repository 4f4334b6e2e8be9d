"""Decode and write pictures, videos and tables."""
