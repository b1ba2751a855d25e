"""Steering from inside an agent: hooks for Claude Code and Codex, and an MCP server."""

# The step is offered afresh after these holds, so waiting for them inside it would do its work twice.
END_THE_ATTEMPT = ("escalation", "declared_wait")
