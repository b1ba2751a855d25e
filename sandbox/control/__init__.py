"""What the handle can do. Each public coroutine here is served at `POST /_sandbox/NAME`."""
