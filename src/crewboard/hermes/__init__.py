"""Reading a Hermes home, and putting what it holds into our records. Nothing here writes to that home."""
