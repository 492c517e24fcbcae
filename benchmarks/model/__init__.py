"""The default model's accuracy."""
