"""Learned boundary detectors (Li, Sun and Tan, 2012)."""
