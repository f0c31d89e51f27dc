"""What is worked out from neighbours and verdicts."""
