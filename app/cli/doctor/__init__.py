"""`steersman-server doctor`: checks an installation, and names the remedy for whatever is wrong."""
