"""Markdown to PDF, and charts to PNG, through Typst. All text reaches it as JSON, so none is ever read as Typst."""
