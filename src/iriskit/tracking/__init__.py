"""Follow eyes through time, and find the blinks."""
