"""The parts that views are composed of. None of them knows the app or the session."""
