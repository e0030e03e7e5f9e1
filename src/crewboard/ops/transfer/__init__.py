"""Whole boards and homes, in and out: archives, and Hermes. Only the verbs that do this import it."""
