"""Importing the MCP servers of another client's file into a profile."""
