"""Errors as `application/problem+json`. Each names its fix."""

import json
from http import HTTPStatus

import structlog
from flask import Flask, Response, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from app.core.model.change import Conflict
from app.github.errors import GitHubError
from app.logs import failure
from app.service.steering import Busy, UnknownIssue
from app.store.errors import StoreError

log = structlog.get_logger()

CONTENT_TYPE = "application/problem+json"
_CONFLICT_STATUSES = {"invalid": 422, "syncing": 503}
_HTTP_DETAILS = {
    404: "There is no such call. GET /v1/openapi.json lists them.",
    413: "The body is over 1 MB. Send a link to large evidence instead.",
    500: "Something failed on our side. The server's log has the cause.",
}


class Problem(Exception):
    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        self.status, self.code = status, code

    def body(self) -> bytes:
        title = HTTPStatus(self.status).phrase
        return json.dumps(
            {"status": self.status, "title": title, "code": self.code, "detail": str(self)}
        ).encode()

    def response(self) -> Response:
        extra = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(self.status)
        return Response(self.body(), self.status, extra, content_type=CONTENT_TYPE)


def store_is_down() -> Problem:
    return Problem(
        503, "store-unreachable", "The store does not answer. Try again; never carry on without an answer."
    )


def bad_request(error: ValidationError) -> Problem:
    first = error.errors(include_input=False)[0]
    if first["type"] == "json_invalid":
        return Problem(400, "bad-json", f"The body must be a JSON object. {first['msg']}.")
    where = ".".join(map(str, first["loc"]))[:200] or "body"
    if first["type"] == "extra_forbidden":
        return Problem(422, "invalid", f"{where}: this call has no such field. Correct or remove it.")
    return Problem(422, "invalid", f"{where}: {first['msg'].removeprefix('Value error, ')}.")


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case Conflict():
            return Problem(_CONFLICT_STATUSES.get(error.code, 409), error.code, str(error))
        case StoreError() | UnknownIssue():
            return store_is_down()
        case Busy():
            return Problem(503, "busy", "This issue is changing too fast to answer now. Try again.")
        case GitHubError():
            return Problem(
                503, "github-unreachable", f"The repository cannot be looked up: {error}. Try again."
            )
        case HTTPException(code=int(status)):
            code = HTTPStatus(status).phrase.lower().replace(" ", "-")
            return Problem(status, code, _HTTP_DETAILS.get(status, error.description or code))
    log.error("a request failed", route=str(request.url_rule), **failure(error))
    return Problem(500, "internal-error", _HTTP_DETAILS[500])


def answer_errors_as_problems(app: Flask) -> None:
    @app.errorhandler(Exception)
    def answer(error: Exception) -> Response:
        response = _as_problem(error).response()
        if methods := getattr(error, "valid_methods", None):
            response.allow.update(methods)
        return response
