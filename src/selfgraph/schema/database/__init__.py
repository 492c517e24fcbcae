"""What a database's tables mean: their keys, their times, and which only link two others."""
