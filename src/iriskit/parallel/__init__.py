"""Use every core: threads, and compiled kernels that run without Python's lock."""
