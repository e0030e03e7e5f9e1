"""Reads that serve views and reports."""
