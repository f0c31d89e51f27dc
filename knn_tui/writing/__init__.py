"""Handwriting in pictures: finding the ink, cutting it into glyphs, and fitting those to a set."""
