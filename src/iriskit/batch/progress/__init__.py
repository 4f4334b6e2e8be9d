"""The progress file: what a folder of results holds and still lacks, kept in SQLite."""
