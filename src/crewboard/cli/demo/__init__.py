"""`kanban demo`: a crew of small programs on real files."""
