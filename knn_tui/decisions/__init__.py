"""From neighbours to verdicts."""
