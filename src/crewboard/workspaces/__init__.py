"""The folders that cards work in, and the store that keeps their files."""
