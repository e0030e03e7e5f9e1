"""The git side of landing: merging onto a base, and moving the base here or on its remote."""
