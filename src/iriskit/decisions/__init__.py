"""What a person decided about a folder of results: how it is stored, and what it means."""
