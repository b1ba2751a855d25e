"""What one linked person can see and do, for the length of one update."""

from collections.abc import Sequence

from app.core import Act
from app.core.model.inputs import IssueKey, Reading
from app.core.present import prose
from app.github.permissions import Admission
from app.notify.owed import View
from app.notify.telegram import words
from app.notify.telegram.markup import Button, code
from app.notify.telegram.prompts import Say, prompt, title
from app.notify.telegram.services import ChatServices
from app.store.chats import ChatLink, Memo
from app.store.listings import Index
from app.store.notices import Notice
from app.store.snapshots import Snapshot

_CONFIRM_WITHIN = 600


class Answered(Exception):
    """Ends an update with this answer, in Telegram's HTML."""


class ChatSession:
    def __init__(self, services: ChatServices, link: ChatLink, update_id: int) -> None:
        self.steering, self.settings, self.link = services.steering, services.steering.settings, link
        self.chats, self._services, self._update_id = services.chats, services, update_id
        self._github, self._permissions = services.github, services.permissions(link)

    def notices_sent(self, issue: IssueKey) -> dict[str, Notice]:
        return self._services.notices.about(issue).get(self.chats.destination(self.link), {})

    def view(self, snapshot: Snapshot) -> View:
        return View(snapshot.state(), self.steering.context(snapshot))

    async def admit(self, snapshot: Snapshot | None, verb: str = "status") -> Admission:
        if snapshot and (admission := await self._permissions.admit(self._github, snapshot, verb)):
            return admission
        raise Answered(words.OUT_OF_SIGHT)

    async def open(self, issue: IssueKey, verb: str = "status") -> Admission:
        return await self.admit(self.steering.find(issue), verb)

    def unchecked(self, index: Index) -> list[Snapshot]:
        """Oldest first. Nothing of them may be shown until `visible` has let it through."""
        return [snapshot for _, snapshot in self._services.listings.page(index)[1]]

    def is_listed(self, snapshot: Snapshot) -> bool:
        return self._permissions.is_listed(snapshot.repository)

    def latest_in(self, repository: str) -> Snapshot | None:
        """The issue that changed last, on which a directive for the whole repository goes on record."""
        if (known := self.steering.find_named(repository, 0)) is None:
            return None
        runs = self._services.listings.members("runs")
        numbers = [each.number for each in runs if each.repository_id == known.repository.id]
        # A repository can be paused before it has had any run.
        number = numbers[-1] if numbers else known.pause.marks.listed_on
        return self.steering.find(known.key._replace(number=number)) if number else None

    async def visible(self, snapshots: Sequence[Snapshot]) -> tuple[list[Snapshot], bool]:
        """Those that the person sees, and whether that is all: GitHub is asked, in order, until a list is full."""
        seen, is_all = await self._permissions.among(self._github, (each.repository for each in snapshots))
        return [each for each in snapshots if each.repository.id in seen], is_all

    def act(
        self,
        admission: Admission,
        readings: Sequence[Reading],
        displayed: tuple[str, ...] = (),
        *,
        run: int | None = None,
        written_at: float | None = None,
        key: str | None = None,
        part: int = 0,
    ) -> Say:
        """An update acts once on an issue, unless its acts are numbered by `part`."""
        snapshot = admission.snapshot
        once = f"telegram.{self.settings.telegram_bot_id}.{self._update_id if key is None else key}"
        act = Act(
            surface="telegram",
            reading=readings[0],
            later=tuple(readings[1:]),
            displayed=displayed,
            run=run,
            key=f"{once}.{part}" if part else once,
            written_at=written_at,
        )
        verdict = admission.act(self.steering, act)
        view = self.view(self.steering.load(snapshot.key))
        verbs = [verb for verb in dict.fromkeys(each.name for each in readings) if verb != "status"]
        done = f": {', '.join(code(f'/{verb}') for verb in verbs)} accepted." if verbs else ""
        # The reply to a near miss, or to several directives, itself says what changed.
        missed = any(each.miss for each in readings)
        says_itself = missed or len(readings) > 1 or verdict.in_part or not admission.confirmed
        undone = ":" if says_itself else ": nothing changed."
        lines = [title(view, self.settings) + (done if verdict.accepted else undone)]
        if verdict.reply:
            lines.append(prose.telegram_html(verdict.reply))
        if missed or (verdict.reaction == "confused" and verbs != ["answer"]):
            lines.append(words.SEND_AS_A_REPLY)
        if verdict.accepted and view.state.run is None and set(verbs) - {"start", "pause all", "resume all"}:
            lines.append(words.NO_RUN_YET)
        stop = (
            ("abort" if "abort" in verbs else "paused" if "pause" in verbs else None)
            if verdict.accepted
            else None
        )
        if verdict.accepted and "pause all" in verbs and admission.confirmed:
            item = next((item for item in view.items if item.stops_the_repository), None)
        else:
            own = (item for item in view.items if item.kind == stop and item.stops_the_issue)
            item = next(own, None) if view.state.run else None
        if item:
            # The prompt itself says that a lone stop was accepted.
            lead = lines if len(verbs) > 1 else lines[1:]
            return prompt(view, item, self.settings, lead="".join(f"{line}\n" for line in lead))
        # A reply to "that is not a number" is another try at the same question.
        question = readings[0].request if verbs == ["answer"] and len(readings) == 1 and not missed else None
        again = Memo(issue=snapshot.key, verb="answer", text=question) if question else None
        return Say(
            "\n".join(lines),
            memo=again if again and verdict.reaction == "confused" else Memo(issue=snapshot.key),
        )

    def ask_to_confirm(self, admission: Admission, verb: str, readings: Sequence[Reading]) -> Say:
        snapshot = admission.snapshot
        view, name = self.view(snapshot), f"confirm:{self._update_id}"
        run = view.state.run.number if view.state.run else 0
        memo = Memo(issue=snapshot.key, verb=verb, readings=tuple(readings), run=run)
        self.chats.keep_memo(self.link.chat, name, memo, _CONFIRM_WITHIN)
        question, label = words.CONFIRM[verb]
        buttons = [[Button(label, name), Button("No, leave it", f"leave:{self._update_id}")]]
        return Say(question.format(title(view, self.settings)), buttons, Memo(issue=snapshot.key))
