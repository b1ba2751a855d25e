"""`agent` phases: coding agents driven over version 1 of the Agent Client Protocol.

`way` is all that the runner imports. It loads the SDK, which takes most of a second, only when an agent starts.
"""
