"""A timing of every feature."""
