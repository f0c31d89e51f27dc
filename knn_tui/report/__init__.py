"""A report of one evaluation, as HTML or Markdown, and its figures."""
