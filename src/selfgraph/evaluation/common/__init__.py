"""The common probe, which scores any vectors alike, and the baselines to compare them with."""
