"""Work that several verbs share."""
