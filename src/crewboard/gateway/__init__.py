"""Wiring: the commands that run dispatchers, and the gateway that hosts them."""
