"""A stateful stand-in for GitHub, for the demo, the tests and the benchmarks."""

from sandbox.handle import Sandbox, SandboxError
from sandbox.records import Draft, Event, Exchange, Repository, SeenComment, Signed

__all__ = ["Draft", "Event", "Exchange", "Repository", "Sandbox", "SandboxError", "SeenComment", "Signed"]
