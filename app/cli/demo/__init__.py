"""`steersman-server demo`: the real server and `steersman work`, with stand-ins for GitHub and the agent."""
