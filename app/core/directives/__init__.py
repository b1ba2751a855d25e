"""What each directive does, and who may give it."""
