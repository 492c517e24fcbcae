"""The papers' recipes, beside their published figures."""
