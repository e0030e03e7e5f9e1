"""Every verb, for surfaces that offer them all."""

from crewboard.ops.verbs import load

VERBS = load()
