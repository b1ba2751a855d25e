"""`steersman-server demo`: the real server and client library, against a stand-in for GitHub."""
