"""Pulling and Pushing (He, Tan, Sun and Qiu, 2009)."""
