"""Other libraries' models, to measure beside ours."""
