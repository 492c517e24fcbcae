"""From tables whose schema is complete to a `Graph`. Nothing here guesses."""
