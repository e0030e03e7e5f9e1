"""The board over the Model Context Protocol: a thin adapter over the verbs."""
