"""Run over many files, and write the outputs."""
