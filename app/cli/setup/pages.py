"""The browser's way through setup: our link, GitHub's form, who may steer, GitHub's install page."""

import json
import secrets
import threading
from collections.abc import Iterator
from urllib.parse import urlsplit

from flask import Flask, abort, make_response, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from app.cli.setup.registration import CreatedApp, NotCreated, Registration
from app.cli.setup.saved_app import SavedApp
from app.settings.values import logins

COOKIE = "steersman-setup"
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}


class Wizard:
    def __init__(self, registration: Registration, saved_app: SavedApp) -> None:
        self.registration = registration
        self.saved_app = saved_app
        self.created: CreatedApp | None = None
        self.allowlist: frozenset[str] = frozenset()
        self.finished = threading.Event()
        # A secret for each door, since GitHub and the browser's history each see some of them.
        self._link, self._browser, self._state, self._form = (secrets.token_urlsafe(24) for _ in range(4))
        self._opened = False
        self._lock = threading.Lock()

    @property
    def path(self) -> str:
        return f"/setup/{self._link}"

    def application(self) -> Flask:
        flask = Flask(__name__, static_folder=None)
        flask.config["MAX_CONTENT_LENGTH"] = 65_536
        flask.get("/setup/<link>")(self._start)
        flask.get("/created")(self._take_app)
        flask.route("/allowlist/<form>", methods=["GET", "POST"])(self._ask_who_may_steer)
        flask.register_error_handler(HTTPException, _explain)
        flask.after_request(_protect)
        return flask

    def _start(self, link: str) -> Response:
        if not _same(link, self._link):
            abort(404)
        with self._lock:
            if self.created or (self._opened and not _same(request.cookies.get(COOKIE, ""), self._browser)):
                abort(410, "This link has been used. Run steersman-server setup again for a new one.")
            self._opened = True
        manifest = self.registration.manifest(redirect_url=f"{self._origin()}/created")
        page = render_template(
            "start.html",
            registration=self.registration,
            action=self.registration.form_url(self._state),
            manifest=json.dumps(manifest),
            permissions=manifest["default_permissions"],
        )
        response = make_response(page)
        response.set_cookie(COOKIE, self._browser, httponly=True, samesite="Lax", path="/setup")
        return response

    def _origin(self) -> str:
        """The address that this browser reached us by: perhaps a forwarded port, or the public URL."""
        public_url = self.registration.site.public_url
        if public_url and urlsplit(public_url).netloc == request.host:
            return public_url
        return request.host_url.rstrip("/")

    def _take_app(self) -> Response:
        if not _same(request.args.get("state", ""), self._state) or not request.args.get("code"):
            abort(403, "This answer does not belong to this setup. Start from the link in the terminal.")
        with self._lock:
            if self.created:
                abort(410, "The App has been created already. Go on from the page that asks who may steer.")
            try:
                created = self.registration.redeem(request.args["code"])
            except NotCreated as error:
                abort(502, str(error))
            self.saved_app.save_app(created)
            self.created = created
        return redirect(f"allowlist/{self._form}", 303)

    def _ask_who_may_steer(self, form: str) -> Response:
        if not (self.created and _same(form, self._form)):
            abort(404)
        if request.method == "GET":
            offer = ", ".join(sorted(self.registration.site.authorized_users)) or self.created.creator
            return make_response(render_template("allowlist.html", typed=offer or ""))

        typed = request.form.get("logins", "")
        try:
            self.allowlist = logins(typed)
            problem = None if self.allowlist else "Name at least one person."
        except ValueError as error:
            problem = f"The list {error}."
        if problem:
            return make_response(render_template("allowlist.html", typed=typed, problem=problem), 422)
        self.saved_app.save_allowlist(self.allowlist)
        response = redirect(self.created.install_url, 303)
        response.response = self._finish_after(response.get_data())
        return response

    def _finish_after(self, body: bytes) -> Iterator[bytes]:
        # Not `call_on_close`, which werkzeug's server skips when the browser resets the connection.
        try:
            yield body
        finally:
            self.finished.set()


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _explain(error: HTTPException) -> Response:
    problem = "Open the link that setup printed in the terminal." if error.code == 404 else error.description
    return make_response(render_template("page.html", problem=problem), error.code or 500)


def _protect(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response
