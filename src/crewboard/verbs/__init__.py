"""The verbs: one file for each thing that a user acts on."""
