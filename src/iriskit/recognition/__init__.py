"""Templates of an iris's texture, and how far apart they are."""
