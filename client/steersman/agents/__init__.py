"""Steering from inside an agent: hooks for Claude Code and Codex, and an MCP server."""
