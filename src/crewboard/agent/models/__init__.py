"""Talking to a model: its client, the route to it, and what each request used."""
