import redis

# Whatever keeps the store from answering or from writing. Callers outside this package catch it by this name.
StoreError = redis.RedisError
StoreLoading = redis.BusyLoadingError
STORE_IS_AWAY = (redis.ConnectionError, redis.TimeoutError)


def is_full(error: StoreError) -> bool:
    """Out of memory, or unable to write to its disk, for which redis-py has no class."""
    return isinstance(error, redis.OutOfMemoryError) or str(error).startswith("MISCONF")


class StoreUnreachable(Exception):
    """One line for the operator, with the fix."""


class StoreUnfit(Exception):
    """One line for the operator, with the fix."""
