"""Finding what is wrong with a home."""
