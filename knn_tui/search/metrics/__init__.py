"""The distances. Each is a `Metric`."""
