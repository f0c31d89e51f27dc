"""Results as styled text, pictures, charts and reports, for the app and the commands alike."""
