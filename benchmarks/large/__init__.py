"""Whole commands on large graphs."""
