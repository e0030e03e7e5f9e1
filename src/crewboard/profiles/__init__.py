"""Roles: each profile is a folder of settings, instructions and skills."""
