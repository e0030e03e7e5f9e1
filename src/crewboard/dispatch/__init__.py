"""Starting cards when they may start, and ending runs whose workers have died or stalled."""
