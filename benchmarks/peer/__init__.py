"""Crewboard beside Hermes Kanban 0.19.0. Each row is one function, which is run on both."""
