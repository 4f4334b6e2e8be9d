"""Rendered eyes with exact labels, and pictures without an eye."""
