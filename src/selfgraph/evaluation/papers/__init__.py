"""Each paper's own protocol, for reproducing its figures."""
