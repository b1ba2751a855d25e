"""Stands in for an agent: asks a question through `steersman mcp`, and prints what a model would read."""

import asyncio
import os

from mcp import Client, StdioServerParameters


async def main() -> None:
    # MCP clients pass a server few variables unless told to.
    ours = {name: value for name, value in os.environ.items() if name.startswith("STEERSMAN_")}
    async with Client(StdioServerParameters(command="steersman", args=["mcp"], env=ours)) as client:

        async def call(tool: str, **arguments: object) -> dict:
            result = await client.call_tool(tool, arguments)
            if result.is_error:
                raise RuntimeError(result.content[0].text)
            return result.structured_content

        asked = await call("ask_human", question="Which database?", options=["postgres", "sqlite"])
        while True:
            outcome = await call("wait_for_answer", id=asked["id"])
            if outcome["action"] == "hold":
                await call("check_steering")
            elif outcome["action"] == "stop" or outcome["status"] != "pending":
                break
        print(outcome["next"], outcome["guidance"], sep="\n")


asyncio.run(main())
