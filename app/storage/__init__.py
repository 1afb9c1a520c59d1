"""What lasts: one SQLite file in the data folder. All of it blocks."""
