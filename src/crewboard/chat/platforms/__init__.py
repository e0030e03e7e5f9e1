"""The built-in chat platforms. `settings/platforms.py` has their records."""
