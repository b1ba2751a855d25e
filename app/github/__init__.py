"""Everything that reads from GitHub or writes to it."""
