"""Host verbs."""
