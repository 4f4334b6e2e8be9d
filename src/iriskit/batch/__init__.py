"""Segment and enrol many files."""
