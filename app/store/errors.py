from redis import RedisError

# Whatever keeps the store from answering or from writing. Callers outside this package catch it by this name.
StoreError = RedisError


class StoreUnreachable(Exception):
    """One line for the operator, with the fix."""


class StoreUnfit(Exception):
    """One line for the operator, with the fix."""
