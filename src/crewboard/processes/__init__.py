"""Operating-system processes: telling one from another, ending whole trees, and one-per-home locks."""
