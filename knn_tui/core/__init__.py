"""The values and tools that every layer shares."""
