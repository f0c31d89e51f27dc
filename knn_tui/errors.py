"""Faults that are the user's to fix. Each message is one line that names the cause."""


class KnnError(Exception):
    exit_code = 1


class DataError(KnnError):
    """A file is missing, damaged, ambiguous or too large."""


class UsageError(KnnError):
    """A setting is impossible, in itself or for this data."""

    exit_code = 2
