"""`report.html`, and the plot of a video's trace."""
