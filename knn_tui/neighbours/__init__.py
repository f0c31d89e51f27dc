"""Finding the nearest training samples, and letting them vote."""
