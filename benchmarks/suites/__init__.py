"""Each module has `measure()`, which yields figures."""
