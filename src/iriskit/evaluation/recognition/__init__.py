"""Score recognition over all pairs of a set's images. Start at `run`."""
