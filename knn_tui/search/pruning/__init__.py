"""Ruling out most pairs of a long search, by exact bounds."""
