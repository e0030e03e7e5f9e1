"""What the verbs return, in plain text for people. Nothing here knows about terminals."""
