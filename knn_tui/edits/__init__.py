"""Corrections to a data set, kept apart from its files."""
