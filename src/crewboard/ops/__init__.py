"""The verbs: who may do what, one transaction each. Every surface is a thin adapter over these."""
