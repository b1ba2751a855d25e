from typing import NamedTuple


class Activity(NamedTuple):
    """An issue's latest post of activity. It is kept beside the state, and is no part of it."""

    step: int
    at: float
    tool: str
