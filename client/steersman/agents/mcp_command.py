"""`steersman mcp`."""

import os
from importlib.util import find_spec

from steersman.agents import IN_AGENT_PHASE
from steersman.cli import OK
from steersman.cli.options import Parser
from steersman.errors import SteersmanError
from steersman.issue import Issue


def main(arguments: list[str]) -> int:
    parser = Parser("mcp", issue=False)
    parser.add_argument("named", nargs="?", metavar="issue", help="default: STEERSMAN_ISSUE")
    # With no issue it still serves, since a client's settings also apply to sessions that are not steered.
    typed = parser.read(arguments).named or os.environ.get("STEERSMAN_ISSUE", "").strip()
    if not (find_spec("mcp") and find_spec("aiohttp")):
        raise SteersmanError("This needs the MCP SDK: install steersman with its `mcp` extra.")
    from steersman.agents.mcp_tools import server

    server(typed and str(Issue(typed)), in_agent_phase=IN_AGENT_PHASE in os.environ).run()
    return OK
