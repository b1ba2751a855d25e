"""The API's call that opens a run's pull request."""

import asyncio
from typing import Any

from pydantic import BaseModel

from app.core.model.change import Conflict
from app.core.model.pipeline import Publish
from app.web.backend import backend
from app.web.calls import ISSUE, Call, call
from app.web.problems import Problem

# Less than the client waits for an answer. The job goes on, and the client's next try finds its work.
_PATIENCE = 12


class PullRequestView(BaseModel):
    number: int
    url: str
    commit: str
    created: bool


@call("POST", f"{ISSUE}/pull-request", takes=Publish, returns=PullRequestView)
def open_pull_request(call: Call[Publish]) -> BaseModel:
    """Open a pull request from a pushed branch, or update it, and link it to the run."""
    # Imported on first use, as they bring in RQ and aiohttp.
    from app.github.pull_requests import publish
    from app.store.jobs import JobFailed, Jobs

    key, jobs = call.issue().key, Jobs(call.store.connection, call.store.server)

    async def outcome(_: object) -> dict[str, Any]:
        return await asyncio.wait_for(publish.run(jobs, list(key), call.given.model_dump()), _PATIENCE)

    try:
        answer = backend().ask_github(outcome)
    except (JobFailed, TimeoutError) as error:
        why = str(error) or "the server has not finished with it yet"
        raise Problem(503, "github-unreachable", f"The pull request must wait: {why}. Try again.") from None
    if "code" in answer:
        raise Conflict(answer["code"], answer["detail"])
    return PullRequestView(**answer)
