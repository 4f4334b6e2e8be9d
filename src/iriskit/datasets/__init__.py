"""Labelled eye images on disk."""
