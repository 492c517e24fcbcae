"""The measurements of docs/results.md. `python -m benchmarks` lists them."""
