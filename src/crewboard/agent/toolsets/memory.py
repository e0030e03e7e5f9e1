"""Notes that a profile keeps from one run to the next."""
