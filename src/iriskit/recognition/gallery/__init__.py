"""People's templates under their names, in one SQLite file."""
