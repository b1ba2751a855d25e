"""An orchestrator's calls: handing out a step, and steering inside it."""
