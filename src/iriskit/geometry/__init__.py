"""Shapes, and the maps between an image and a view of it."""
