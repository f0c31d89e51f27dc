"""From a file's bytes to typed columns, arrays or pictures: a module for each format."""
