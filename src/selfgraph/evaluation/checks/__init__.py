"""`evaluate`, `compare` and `similar`: the common probe and cosines on a user's own data."""
