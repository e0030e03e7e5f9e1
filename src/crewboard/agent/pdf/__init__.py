"""Markdown to PDF, through Typst."""
