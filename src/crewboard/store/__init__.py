"""Databases: the two drivers, migrations and wake-ups. Only `board` imports this."""
