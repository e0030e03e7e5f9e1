"""A message in the formatting of each platform."""
