"""Counts for metrics and `doctor`."""

from app.store import keys
from app.store.connection import Connection


def installations(connection: Connection) -> dict[int, bool]:
    """Each installation that has a known repository, and whether GitHub has told it to wait."""
    redis = connection.redis
    pipeline = redis.pipeline(transaction=False)
    for repository in set(redis.hvals(keys.NAMES)):
        pipeline.hget(keys.REPOSITORY + repository.decode(), "installation")
    known = sorted(
        {int(each) for each in pipeline.execute() if each} - set(map(int, redis.hkeys(keys.UNINSTALLED)))
    )
    for installation in known:
        pipeline.exists(f"{keys.LANE}{installation}:blocked")
    return dict(zip(known, map(bool, pipeline.execute()), strict=True))
