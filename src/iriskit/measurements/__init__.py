"""From an `Eye` to numbers: quality, pupil size, openness, and the rows of `results.csv`."""
