"""Erasing cards from a board's rows: what goes, where the board has copied it, and the deletion itself."""
