"""Parsers for a column's cells. Features, labels, weights and times all use the same ones."""
