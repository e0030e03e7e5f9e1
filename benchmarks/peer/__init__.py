"""Crewboard beside its peers. Each row is one function, which is run on every side."""
