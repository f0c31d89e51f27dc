"""Drawing with characters, for the app and the commands alike."""
