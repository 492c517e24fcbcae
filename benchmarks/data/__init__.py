"""The graphs that benchmarks share."""
