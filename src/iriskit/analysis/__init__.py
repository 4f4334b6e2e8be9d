"""From the rows of recordings to a paper's tables and plots. SciPy is imported only on use."""
