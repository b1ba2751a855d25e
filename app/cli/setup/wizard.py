"""The steps of a set-up. Each is on disk before the next begins, so the process may end between any two."""

from app.cli.setup.conversion import Conversion, CreatedApp, forget_answer
from app.cli.setup.progress import Progress
from app.cli.setup.registration import Registration
from app.cli.setup.saved_app import SavedApp
from app.core.model.teams import teams_in
from app.github.registered_app import RegisteredApp
from app.settings import Site


class Wizard:
    def __init__(self, site: Site, progress: Progress, app: RegisteredApp | None = None) -> None:
        answers = progress.answers
        self.site, self.progress, self.app = answers.applied_to(site), progress, app
        self.registration = Registration(self.site, answers.organization or None, bool(answers.wake_actions))
        self.saved_app = SavedApp(site.data_dir)
        self.problem: str | None = None  # why there is no key yet
        self.allowlist: frozenset[str] = frozenset()
        self._unsaved: CreatedApp | None = None

    def save(self) -> None:
        self.progress.save(self.site.data_dir)

    @property
    def holds_unsaved_key(self) -> bool:
        return self._unsaved is not None and self.app is None

    def take_code(self, code: str, *, public: bool) -> bool:
        """False if it is a second App's."""
        if self.app or self._unsaved:
            return code == self.progress.code
        self.progress.code, self.progress.public = code, public
        return True

    def fetch_key(self) -> None:
        """If a code waits to be exchanged. A key that the disk refuses stays in memory, for the next try."""
        if self.app or not self.progress.code:
            return
        self.save()
        if not self._unsaved:
            asked = Conversion(api_url=self.site.github_api_url, code=self.progress.code)
            answer = asked.answered(self.site.data_dir)
            self._unsaved, self.problem = answer.app, answer.delay
        if self._unsaved:
            self.saved_app.save_app(self._unsaved, self.site, public=self.progress.public)
            self.app = self._unsaved
            forget_answer(self.site.data_dir)
        elif not self.problem:
            self.progress.code = None
            self.problem = (
                "GitHub refused the code, which works once and for an hour, so that App's key is out of reach. "
                f"Delete that App at {self.registration.apps_url}, and create another."
            )
            self.save()

    def allow(self, logins: frozenset[str]) -> None:
        self.saved_app.save_allowlist(logins)
        self.allowlist, self.progress.listed = logins, True
        self.save()

    @property
    def organizations(self) -> list[str]:
        """Those whose teams the App can read, once it is installed."""
        app = self.app
        if not (app and "members" in app.permissions):
            return []
        named = (app.owner.login, self.registration.organization, *(self.site.owners or ()))
        return list(dict.fromkeys(name.lower() for name in named if name and name != app.person))

    def unreadable_teams(self, listed: frozenset[str]) -> list[str]:
        readable = tuple(f"@{name}/" for name in self.organizations)
        return sorted(team for team in teams_in(listed) if not team.startswith(readable))

    def wrong_owner(self) -> str | None:
        asked, app = self.registration.organization, self.app
        if not (app and asked) or asked.lower() == app.owner.login.lower():
            return None
        also = f", and add {asked} to STEERSMAN_OWNERS" if self.progress.public else ""
        return (
            f"GitHub gave the App to {app.owner.login}, not to {asked}, so it cannot serve {asked}'s repositories. "
            f"That can happen to someone who is not an owner of {asked}. "
            f"Transfer it at {app.advanced_url(self.site.github_web_url)}{also}. "
            f"Or delete it there, and have an owner run: steersman-server setup --replace --start-over --org {asked}"
        )

    def locked_out(self, listed: frozenset[str]) -> str | None:
        """Only of a person's App: who belongs to an organisation can be asked only once it is installed."""
        app = self.app
        if self.progress.public or not (app and app.person and (others := app.others_among(listed))):
            return None
        remedy = app.how_to_admit(self.site.github_web_url, has_owners=False, saved_in=self.saved_app.path)
        return f"{app.locks_out(others)} {remedy}"
