"""How an API call is declared and served: its token, its issue, its body, and being held."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from flask import Blueprint, Response, request
from pydantic import BaseModel, ValidationError

from app.core.model.change import Change
from app.core.model.pipeline import LONGEST_HOLD
from app.core.model.state import IssueState
from app.service.grants import Grant
from app.service.steering import Changed, Steering
from app.store.snapshots import Snapshot
from app.store.store import Store
from app.web.backend import backend
from app.web.json_text import mended
from app.web.problems import Problem, bad_request

routes = Blueprint("api", __name__)

ISSUE = "/v1/repos/<owner>/<repo>/issues/<int:number>"
# The front puts a function here, by which a route asks to be run again when a topic changes.
LONG_POLL = "steersman.long_poll"
_POLL = 0.1
_REPOSITORY = re.compile(r"[\w-]{1,100}/(?!\.\.?$)[\w.-]{1,100}", re.ASCII)

T = TypeVar("T")
Given = TypeVar("Given", bound=BaseModel)


class Nothing(BaseModel):
    pass


class Provisional(NamedTuple):
    """An answer to give only if nothing better comes of `topic` within `seconds`."""

    answer: BaseModel
    topic: str
    seconds: float


@dataclass
class Call(Generic[Given]):
    steering: Steering
    store: Store
    grant: Grant
    # The JSON body or, for a GET, the query.
    given: Given
    path: dict[str, Any]

    def issue(self) -> Snapshot:
        name, number = f"{self.path['owner']}/{self.path['repo']}", self.path["number"]
        valid = _REPOSITORY.fullmatch(name) and 0 < number < 2**31
        snapshot = backend().find_issue(name, number) if valid else None
        if snapshot is None:
            raise Problem(
                404,
                "not-installed",
                "The App is not installed on this repository, or its owner is not in the server's STEERSMAN_OWNERS. "
                "Check its name, or install the App.",
            )
        return self.permitted(snapshot)

    def permitted(self, snapshot: Snapshot) -> Snapshot:
        own = self.grant.issue
        if own and own != snapshot.key and self.steering.load(own).key != snapshot.key:
            raise Problem(403, "forbidden", "A step's token covers only its own issue.")
        if not self.grant.covers(snapshot.repository.id):
            raise Problem(
                403,
                "forbidden",
                "This token does not cover the repository. Create one with `steersman-server tokens create`.",
            )
        return snapshot

    def require_open_step(self, state: IssueState) -> None:
        step = state.run.step if state.run else None
        if self.grant.step is not None and (step is None or step.number != self.grant.step):
            raise Problem(
                403,
                "step-over",
                f"This token was for step {self.grant.step}, which is over. Stop work on it.",
            )

    def change(self, rule: Callable[[Change], T], snapshot: Snapshot | None = None) -> Changed[T]:
        def guarded(change: Change) -> T:
            self.require_open_step(change.state)
            return rule(change)

        return self.steering.change(snapshot or self.issue(), guarded)


Handler = Callable[[Call[Any]], BaseModel | Provisional]


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    method: str
    path: str
    takes: type[BaseModel]
    returns: Any
    for_steps: bool
    handler: Handler = field(repr=False)


ENDPOINTS: list[Endpoint] = []


def call(
    method: str, path: str, *, returns: Any, takes: type[BaseModel] = Nothing, for_steps: bool = False
) -> Callable[[Handler], Handler]:
    """Declare a call. Its docstring describes it in the OpenAPI description. `for_steps` admits a step's token."""

    def declare(handler: Handler) -> Handler:
        endpoint = Endpoint(
            method=method, path=path, takes=takes, returns=returns, for_steps=for_steps, handler=handler
        )
        ENDPOINTS.append(endpoint)
        routes.add_url_rule(path, handler.__name__, lambda **parts: _serve(endpoint, parts), methods=[method])
        return handler

    return declare


def bearer_grant() -> Grant:
    scheme, _, token = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not (grant := backend().authenticate(token.strip())):
        raise Problem(
            401,
            "bad-token",
            "The token is missing, wrong or revoked. As STEERSMAN_TOKEN, or in `Authorization: Bearer`, "
            "give the server's STEERSMAN_API_TOKEN or a token from `steersman-server tokens create`.",
        )
    return grant


def _read(endpoint: Endpoint) -> BaseModel:
    try:
        if endpoint.method == "GET":
            return endpoint.takes.model_validate(request.args.to_dict() if request.query_string else {})
        return endpoint.takes.model_validate_json(mended(request.get_data()) or "{}")
    except ValidationError as error:
        raise bad_request(error) from None


def _serve(endpoint: Endpoint, parts: dict[str, Any]) -> Response:
    grant = bearer_grant()
    if grant.step is not None and not endpoint.for_steps:
        raise Problem(
            403,
            "forbidden",
            "A step's token may only read its issue, post activity, checkpoint, ask, confirm, escalate, flag and wait.",
        )
    current, began = (
        Call(backend().steering, backend().store, grant, _read(endpoint), parts),
        time.monotonic(),
    )
    while isinstance(answer := endpoint.handler(current), Provisional):
        seconds = min(answer.seconds, LONGEST_HOLD)
        if long_poll := request.environ.get(LONG_POLL):
            long_poll(answer.topic, seconds)
        elif time.monotonic() < began + seconds:
            time.sleep(_POLL)
            continue
        answer = answer.answer
        break
    return Response(answer.model_dump_json(), content_type="application/json")
