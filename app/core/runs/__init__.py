"""A run's start, and where it goes next."""
