"""The commands that exist only at a command line, because they start processes or ask questions."""
