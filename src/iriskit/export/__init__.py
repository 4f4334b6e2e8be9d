"""Write results for other tools, with a module for each format."""
