"""A web page as the Markdown of what a reader would see."""
