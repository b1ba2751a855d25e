"""What every page of the inbox shares: its headers, its cookies and the way it fails."""

from http import HTTPStatus
from urllib.parse import quote, unquote, urlencode

import structlog
from flask import Blueprint, Response, current_app, jsonify, request
from markupsafe import Markup
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound, RequestEntityTooLarge

from app.github.errors import GitHubError
from app.logs import failure
from app.service.steering import Busy, UnknownIssue
from app.store.errors import StoreError
from app.web.backend import backend
from app.web.inbox.rendering import from_script, page, with_code

log = structlog.get_logger()
routes = Blueprint("inbox", __name__, static_folder="static", static_url_path="/static")

RUN_RULE = "/runs/<owner>/<repo>/<int(min=1, max=2147483647):number>"
STOP_PATH = "/stop"
# In a page's query: what a form came to.
OUTCOME = "outcome"
# A cookie: what was typed in a form whose session had ended.
TYPED = "typed"
# As long as GitHub's code lasts.
TIME_TO_SIGN_IN = 600
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Trouble(Exception):
    """Shown in place of the page. `detail` is Markdown that uses only code spans, and names the fix."""

    def __init__(self, status: int, title: str, detail: str, *, sign_in: bool = False) -> None:
        super().__init__(title)
        self.status, self.title, self.detail, self.sign_in = status, title, detail, sign_in


def signed_out() -> Trouble:
    if request.method == "POST" or OUTCOME in request.args:
        return Trouble(401, "You are signed out", "Nothing changed. Sign in, and try again.", sign_in=True)
    return Trouble(401, "Steer your agents", "Sign in to see what is waiting on you.", sign_in=True)


def home() -> str:
    """Where browsers find the inbox. It comes from the settings, since a request's Host is anyone's to choose."""
    settings = backend().steering.settings
    return settings.public_url or settings.local_url


def own_path(path: str) -> str:
    """The path if it is one of this server's, else the root."""
    local = path.startswith("/") and not path.startswith("//") and len(path) < 1000
    return quote(path, safe="/?=&%+") if local else "/"


def this_page() -> str:
    """Where a browser can come back to. A form that is not sent to its page is sent to a path just below it."""
    if request.path.startswith("/auth/"):
        return "/"
    if request.method == "POST":
        is_a_page = current_app.url_map.bind("").test(request.path, "GET")
        return own_path(request.path if is_a_page else request.path.rpartition("/")[0])
    query = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != OUTCOME])
    return f"{request.path}?{query}".removesuffix("?")


def typed_text() -> str:
    """What the person wrote in the form that was sent, to show beside a refusal, since the form may be gone."""
    try:
        fields = request.form.items()
    except RequestEntityTooLarge:
        return ""
    return "\n".join(text for name, text in fields if name.startswith(("text", "note", "field-")) and text)


def _cookie_name(name: str) -> str:
    # The prefix keeps a neighbouring subdomain from planting a cookie of its own.
    return f"__Host-steersman-{name}" if home().startswith("https:") else f"steersman-{name}"


def read_cookie(name: str) -> str:
    return request.cookies.get(_cookie_name(name), "")


def set_cookie(response: Response, name: str, value: str, seconds: int) -> None:
    # Lax, so that a link in a notice opens signed in.
    secure = home().startswith("https:")
    response.set_cookie(_cookie_name(name), value, seconds, secure=secure, httponly=True, samesite="Lax")


def see_other(url: str) -> Response:
    return Response(status=303, headers={"Location": url})


@routes.before_request
def _needs_client_credentials() -> Response | None:
    settings = backend().steering.settings
    if settings.has_inbox or request.endpoint == "inbox.static":
        return None
    return page("off.html", 200 if request.path == "/" else 404, callback=f"{home()}/auth/callback")


@routes.after_request
def _guard(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _as_trouble(error: Exception) -> Trouble:
    match error:
        case Trouble():
            return error
        case StoreError() | UnknownIssue():
            return Trouble(503, "The store does not answer", "No step starts meanwhile. Try again shortly.")
        case Busy():
            return Trouble(503, "This run is changing too fast", "Nothing was stored. Try again.")
        case GitHubError():
            detail = "Your access cannot be checked until it does, so you can only pause or abort."
            return Trouble(503, "GitHub does not answer", detail)
        case HTTPException(code=413):
            return Trouble(413, "That is too long", "Shorten it, or link to the long part.")
        case HTTPException(code=int(status)):
            return Trouble(status, HTTPStatus(status).phrase, "Check the address, or reload the page.")
    log.error("a page failed", route=str(request.url_rule), **failure(error))
    return Trouble(500, "Something failed on our side", "The server's log has the cause.")


def _stop_link() -> str:
    if "number" not in (run := request.view_args or {}):
        return STOP_PATH
    return f"{STOP_PATH}?" + urlencode({"issue": f"{run['owner']}/{run['repo']}#{run['number']}"})


@routes.errorhandler(Exception)
def explain(error: Exception) -> Response:
    trouble = _as_trouble(error)
    sign_in = f"{home()}/auth/sign-in?{urlencode({'next': this_page()})}" if trouble.sign_in else None
    stop = _stop_link() if isinstance(error, GitHubError) else None
    if from_script():
        said = "You are signed out." if trouble.status == 401 else f"{trouble.title}. {trouble.detail}"
        link = Markup(' <a href="{}">Stop a run</a>').format(stop) if stop else ""
        response = jsonify(message=with_code(said) + link, sign_in=sign_in)
        response.status_code = trouble.status
        return response
    typed = unquote(read_cookie(TYPED)) if trouble.status == 401 and OUTCOME in request.args else typed_text()
    # The front door is no failure, least of all to a load balancer's check.
    status = 200 if trouble.status == 401 and request.path == "/" else trouble.status
    return page("trouble.html", status, trouble=trouble, sign_in=sign_in, stop=stop, typed=typed)


@routes.before_app_request
def _a_browser_gets_a_page_for_a_wrong_address() -> Response | None:
    error = request.routing_exception
    if not isinstance(error, NotFound | MethodNotAllowed) or request.path.startswith("/v1/"):
        return None
    if "text/html" not in request.accept_mimetypes.values():
        return None
    response = _guard(explain(error))
    response.allow.update(getattr(error, "valid_methods", None) or ())
    return response
