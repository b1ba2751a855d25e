"""Plain text: picking words out of it, and making it safe to show."""
