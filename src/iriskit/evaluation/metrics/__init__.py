"""Measures of a result against its labels."""
