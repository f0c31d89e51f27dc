"""Finding the nearest training samples."""
