"""A report's contents, its figures, and its HTML and Markdown."""
