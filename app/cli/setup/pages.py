"""The browser's way through setup: our link, GitHub's form, who may steer, GitHub's install page.

The link always shows the step that is due, so opening it again, a reload and Back all lead on.
"""

import json
import secrets
import threading
from collections.abc import Iterator
from urllib.parse import urlsplit

import click
from flask import Flask, abort, make_response, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from app.cli.setup.progress import new_secret
from app.cli.setup.wizard import Wizard
from app.github.registered_app import RegisteredApp
from app.settings import SettingsError
from app.settings.values import logins

COOKIE = "steersman-setup"
COOKIE_SECONDS = 86_400  # it must outlast a closed browser
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}


class Pages:
    def __init__(self, wizard: Wizard) -> None:
        self.wizard, self.progress = wizard, wizard.progress
        self.finished = threading.Event()
        self.busy = threading.Lock()  # held while a step is taken
        self._unopened = new_secret()

    def show_link(self, why: str) -> None:
        click.echo(f"{why}\n\n    {self.wizard.site.local_url}/setup/{self._unopened}\n")

    def application(self) -> Flask:
        flask = Flask(__name__, static_folder=None)
        flask.config["MAX_CONTENT_LENGTH"] = 65_536
        flask.route("/setup/<link>", methods=["GET", "POST"])(self._open)
        flask.get("/created/<any(private, public):visibility>")(self._come_back)
        flask.register_error_handler(HTTPException, _explain)
        flask.register_error_handler(OSError, self._explain_disk)
        flask.register_error_handler(SettingsError, self._explain_disk)
        flask.after_request(_protect)
        return flask

    def _open(self, link: str) -> Response:
        typed = request.form.get("logins", "")  # before the lock, which a slow sender must not hold
        with self.busy:
            self._admit(link)
            self.wizard.fetch_key()
            if not (app := self.wizard.app):
                return self._with_cookie(self._offer_to_create())
            if request.method == "POST":
                return self._allow(app, typed)
            offer = ", ".join(sorted(self.wizard.site.authorized_users)) or app.person or ""
            return self._with_cookie(self._ask_who_may_steer(offer))

    def _admit(self, link: str) -> None:
        """A link belongs to the first browser that opens it, since it stays in histories and chats."""
        if _same(link, self._unopened):
            self.progress.opened_links.append(link)
            self.wizard.save()
            self._unopened = new_secret()
        elif not any(_same(link, each) for each in self.progress.opened_links):
            abort(404)
        elif not _same(request.cookies.get(COOKIE, ""), self.progress.cookie):
            self.show_link("The link was opened in a second browser. To go on there, open this one:")
            abort(
                410,
                "This link belongs to the browser that opened it first. The terminal now shows a new one.",
            )

    def _with_cookie(self, response: Response) -> Response:
        response.set_cookie(
            COOKIE, self.progress.cookie, COOKIE_SECONDS, httponly=True, samesite="Lax", path="/setup"
        )
        return response

    def _offer_to_create(self) -> Response:
        registration, problem = self.wizard.registration, self.wizard.problem
        # The browser posts the choice straight to GitHub, and we learn it from where GitHub sends it back.
        manifests = {
            name: registration.manifest(f"{self._origin()}/created/{name}", public=name == "public")
            for name in ("private", "public")
        }
        page = render_template(
            "start.html",
            registration=registration,
            problem=problem,
            delayed=bool(self.progress.code),
            action=f"{registration.apps_url}/new?state={self.progress.state}",
            manifests={name: json.dumps(each) for name, each in manifests.items()},
            permissions=manifests["private"]["default_permissions"],
        )
        return make_response(page)

    def _origin(self) -> str:
        """The address that this browser reached us by: perhaps a forwarded port, or the public URL."""
        public_url = self.wizard.site.public_url
        if public_url and urlsplit(public_url).netloc == request.host:
            return public_url
        return request.host_url.rstrip("/")

    def _come_back(self, visibility: str) -> Response:
        code, apps_url = request.args.get("code"), self.wizard.registration.apps_url
        if not (
            code and self.progress.opened_links and _same(request.args.get("state", ""), self.progress.state)
        ):
            abort(
                403,
                "This answer does not belong to this setup. If GitHub has just created an App, "
                f"delete it at {apps_url}. Then go on from the link in the terminal.",
            )
        with self.busy:
            onward, had_app = f"../setup/{self.progress.opened_links[-1]}", self.wizard.app is not None
            if not self.wizard.take_code(code, public=visibility == "public"):
                problem = f"That was a second App, which is not needed. Delete the newer one at {apps_url}."
                return make_response(render_template("page.html", problem=problem, onward=onward), 409)
            self.wizard.fetch_key()
            if self.progress.code and not self.wizard.app:
                return self._offer_to_create()  # a redirect would ask GitHub again at once
            # Whoever brings the code has made the App. Later this address is only a line of history.
            response = redirect(onward, 303)
            return self._with_cookie(response) if self.wizard.app and not had_app else response

    def _ask_who_may_steer(self, typed: str, problem: str | None = None) -> Response:
        page = render_template(
            "allowlist.html",
            typed=typed,
            problem=problem,
            caveat=self.wizard.wrong_owner(),
            organizations=self.wizard.organizations,
        )
        return make_response(page, 422 if problem else 200)

    def _allow(self, app: RegisteredApp, typed: str) -> Response:
        try:
            listed = logins(typed)
        except ValueError as error:
            return self._ask_who_may_steer(typed, f"The list {error}.")
        if not listed:
            return self._ask_who_may_steer(typed, "Name at least one person.")
        if teams := self.wizard.unreadable_teams(listed):
            return self._ask_who_may_steer(
                typed,
                f"This App cannot read the members of {', '.join(teams)}: that takes an App of the team's "
                "organisation. List them by login.",
            )
        self.wizard.allow(listed)
        if caveat := self.wizard.wrong_owner() or self.wizard.locked_out(listed):
            response: Response = make_response(render_template("saved.html", caveat=caveat, app=app))
        else:
            response = redirect(app.install_url, 303)
        response.response = self._finish_after(response.get_data())
        return response

    def _finish_after(self, body: bytes) -> Iterator[bytes]:
        # Not `call_on_close`, which werkzeug's server skips when the browser resets the connection.
        try:
            yield body
        finally:
            self.finished.set()

    def _explain_disk(self, error: Exception) -> Response:
        problem = (
            f"Nothing can be saved in {self.wizard.site.data_dir}: {str(error).rstrip('.')}. "
            "Leave setup running, mend that, and reload this page."
        )
        return make_response(render_template("page.html", problem=problem), 500)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _explain(error: HTTPException) -> Response:
    problem = "Open the newest link in setup's terminal." if error.code == 404 else error.description
    return make_response(render_template("page.html", problem=problem), error.code or 500)


def _protect(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response
