"""A nearest-neighbour workbench for handwritten digits."""

__version__ = "0.1.0"
