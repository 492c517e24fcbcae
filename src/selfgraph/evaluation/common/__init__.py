"""The one probe that scores any vectors alike, and the baselines that they must beat."""
