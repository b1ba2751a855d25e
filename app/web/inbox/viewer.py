"""The signed-in person, and which repositories they may see."""

import hmac
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from flask import Response, request

from app.core import DECLARED, messages
from app.core.model.holds import HOLDS
from app.core.model.inputs import Repository
from app.github.errors import GitHubError, Refused, Unavailable
from app.github.permissions import Admission, Permissions
from app.store.sessions import Access, Session
from app.store.snapshots import Server, Snapshot
from app.web.backend import backend
from app.web.inbox import as_user
from app.web.inbox.rendering import from_script, page
from app.web.inbox.routing import Trouble, read_cookie, signed_out

ACCESS_SECONDS = 180
# While GitHub is down, polls must not each spend a thread on waiting for it.
_REST_AFTER_FAILURE = 15


def current_session() -> Session | None:
    cookie = read_cookie("session")
    return backend().store.sessions.find(cookie) if cookie else None


def check_form(session: Session) -> None:
    own_site = request.headers.get("Sec-Fetch-Site", "same-origin") in ("same-origin", "none")
    if not (
        own_site and hmac.compare_digest(request.form.get("csrf", "").encode(), session.csrf_token.encode())
    ):
        raise Trouble(
            403, "Nothing changed", "That form is not from this sign-in. Reload the page and try again."
        )


def no_such_run() -> Trouble:
    """The same whether it does not exist or is not this person's to see."""
    detail = "It does not exist, or is in a repository that you may not steer or cannot read on GitHub."
    return Trouble(404, "There is no such run", detail)


class Viewer:
    """Making one is what guards a route: it refuses anyone who is not signed in, and any forged form."""

    def __init__(self) -> None:
        self.steering = steering = backend().steering
        store = backend().store
        if (session := current_session()) is None:
            raise signed_out()
        if request.method == "POST":
            check_form(session)
        self._sessions, self.listings = store.sessions, store.listings
        self.session, self.login = session, session.login
        self.permissions = Permissions(steering.settings, store.directory, session)
        self.author = author = self.permissions.author
        if author.login not in steering.everyone() or author.known_id not in (None, author.id):
            self._sessions.end(session.cookie)
            raise Trouble(403, "You are signed out", messages.not_listed(self.author), sign_in=True)
        self._access, self._just_listed = session.access, False

    def __repr__(self) -> str:
        """All that a template reads of it."""
        return f"Viewer({self.login}, {sha256(self.session.csrf_token.encode()).hexdigest()})"

    def page(self, template: str, status: int = 200, server: Server | None = None, **values: Any) -> Response:
        message = None if from_script() else self._sessions.take_message(self.session)
        return page(template, status, viewer=self, message=message, warning=self._warning(server), **values)

    def _warning(self, server: Server | None) -> str | None:
        if not self.steering.settings.enabled:
            return "Steering is switched off on the server (`STEERSMAN_ENABLED`), so directives are refused."
        if server and server.hold:
            return f"The server is on hold, so no step starts: {HOLDS[server.hold].why}."
        if server and server.is_new:
            return "Catching up with GitHub. No step starts until every comment has been read."
        return None

    def _listed(self, snapshot: Snapshot | None) -> Snapshot:
        """The issue, if the allowlist admits the person. GitHub is not asked, so nothing of it may be shown yet."""
        # An untouched issue has no page, so that nobody pauses a mistyped number and believes the agent stopped.
        if snapshot is None or not snapshot.version or not self.permissions.is_listed(snapshot.repository):
            raise no_such_run()
        return snapshot

    def issue(self, snapshot: Snapshot | None) -> Snapshot:
        snapshot = self._listed(snapshot)
        if not self.visible([snapshot.repository]):
            raise no_such_run()
        return snapshot

    def admit(self, snapshot: Snapshot | None, verb: str) -> Admission:
        listed = self._listed(snapshot)
        admission = backend().ask_github(
            lambda github: self.permissions.admit(github, listed, verb), for_a_stop=DECLARED[verb].only_stops
        )
        if admission is None:
            sees_it = not listed.repository.private and self.visible([listed.repository])
            self._lose(listed.repository)
            raise (
                Trouble(409, "Nothing changed", messages.NEEDS_WRITE_PERMISSION) if sees_it else no_such_run()
            )
        if not admission.confirmed and self._access and listed.repository.id in self._access.unreadable:
            raise no_such_run()
        if admission.confirmed:
            # This sign-in must still be honoured too, unless GitHub cannot say.
            with suppress(GitHubError):
                self.issue(listed)
        return admission

    def _lose(self, repository: Repository) -> None:
        """GitHub has just said no, which outranks what it said some minutes ago."""
        known = self._access or Access()
        known.readable.discard(repository.id)
        known.unreadable.add(repository.id)
        self._sessions.keep_access(self.session, known, None if self._access else ACCESS_SECONDS)

    def leave_message(self, message: str) -> None:
        """For the next page that the person opens."""
        self._sessions.leave_message(self.session, message)

    def visible(self, repositories: Iterable[Repository]) -> set[int]:
        """The ids of those that the person may steer and can read."""
        listed = [each for each in repositories if self.permissions.is_listed(each)]
        if not listed:
            return set()
        known = self._known_of(listed)
        return {
            each.id
            for each in listed
            if each.id in known.readable and (each.private or known.writable.get(each.id))
        }

    def _known_of(self, repositories: list[Repository]) -> Access:
        """GitHub is asked when its answers have expired, and about a repository that it was not asked about."""
        sessions, before, ids = self._sessions, self._access, {each.id for each in repositories}
        if before and ids <= before.readable | before.unreadable:
            return before
        if before and before.failure:
            raise Unavailable(before.failure)
        known = before or Access()
        try:
            self._ask(known, ids)
        except GitHubError as error:
            if isinstance(error, Refused) and error.status == 401:
                sessions.end(self.session.cookie)
                raise signed_out() from None
            sessions.keep_access(self.session, Access(failure=str(error)), _REST_AFTER_FAILURE)
            raise
        sessions.keep_access(self.session, known, None if before else ACCESS_SECONDS)
        self._access = known
        return known

    def _ask(self, known: Access, ids: set[int]) -> None:
        if not self._just_listed:
            known.writable, self._just_listed = as_user.repositories(self.session.github_token), True
            known.readable = set(known.writable)
        known.unreadable |= ids - known.readable

    def confirm(self) -> None:
        """Before granting what outlasts the session: GitHub must still honour this sign-in."""
        try:
            as_user.identity(self.session.github_token)
        except Refused:
            self._sessions.end(self.session.cookie)
            raise signed_out() from None
