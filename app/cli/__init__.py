"""The `steersman-server` command."""
