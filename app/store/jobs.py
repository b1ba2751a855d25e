"""The RQ queue of slow, separate jobs, which all workers share."""

from collections.abc import Sequence
from typing import Any

from rq import Queue
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer

from app.store.connection import Connection
from app.store.server import ServerState

QUEUE = "steersman-jobs"
_RESULT_KEPT = 600
_FAILURE_KEPT = 3600


class JobFailed(Exception):
    """The message holds no token and no person's text. `delay` is how long GitHub asked us to wait."""

    def __init__(self, why: str, delay: float | None = None) -> None:
        super().__init__(why)
        self.delay = delay


class Jobs:
    def __init__(self, connection: Connection, server: ServerState) -> None:
        self._queue, self._server = (
            Queue(QUEUE, connection=connection.redis, serializer=JSONSerializer),
            server,
        )

    def enqueue(self, function: str, arguments: Sequence[object], timeout: int) -> str:
        return self._queue.enqueue_call(
            function,
            args=list(arguments),
            timeout=timeout,
            result_ttl=_RESULT_KEPT,
            failure_ttl=_FAILURE_KEPT,
        ).id

    def outcome(self, id_: str) -> tuple[Any] | None:
        """What the job returned, or None if it has not ended. Raises `JobFailed`."""
        job: Job | None = self._queue.fetch_job(id_)
        if job and "failure" in job.meta:
            raise JobFailed(*job.meta["failure"])
        if job and job.get_status(refresh=False) == JobStatus.FINISHED:
            return (job.return_value(),)
        return None

    def is_alive(self, id_: str) -> bool:
        """Waiting, or under its worker's lease. RQ itself takes minutes to notice a worker's death."""
        return self._queue.get_job_position(id_) is not None or not self._server.lock(id_, "nobody", 0)

    def discard(self, id_: str) -> None:
        if job := self._queue.fetch_job(id_):
            job.delete()
