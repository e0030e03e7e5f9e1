"""Every verb, for surfaces that offer them all."""

from crewboard.calls.registry import load

VERBS = load()
