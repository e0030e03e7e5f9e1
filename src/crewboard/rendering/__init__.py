"""Results, help and reasons as text for people."""
