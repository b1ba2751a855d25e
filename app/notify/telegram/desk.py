"""What one linked person can see and do, for the length of one update."""

import asyncio

from app.core.directives import DECLARED
from app.core.inputs import Author, IssueKey, Repository
from app.core.reading import Reading
from app.github.errors import GitHubError
from app.notify.owed import View
from app.notify.sight import Sight
from app.notify.telegram import words
from app.notify.telegram.markup import Button, code, from_markdown
from app.notify.telegram.prompts import Say, prompt, title
from app.service.steering import Steering
from app.store.chats import Link, Memo
from app.store.issues import Index
from app.store.snapshots import Snapshot

_CONFIRM_WITHIN = 600
_LOOK_UPS_AT_ONCE = 10


class Answered(Exception):
    """Ends an update with this answer, in Telegram's HTML."""


class Desk:
    def __init__(self, steering: Steering, sight: Sight, link: Link, update_id: int) -> None:
        self.steering, self.settings, self.link = steering, steering.settings, link
        self._sight, self._update_id = sight, update_id

    def view(self, snapshot: Snapshot) -> View:
        return View(snapshot.state(), self.steering.context(snapshot))

    async def admit(self, snapshot: Snapshot | None, verb: str = "status") -> Snapshot:
        """The issue, if GitHub says at this moment that the person has access to it."""
        try:
            if snapshot and await self._sight.sees(self.link, snapshot.repository):
                return snapshot
        except GitHubError:
            # When GitHub is down, this chat may be the only way left to stop an agent.
            if snapshot and snapshot.repository.private and DECLARED[verb].only_stops:
                return snapshot
            raise
        raise Answered(words.OUT_OF_SIGHT)

    async def open(self, issue: IssueKey, verb: str = "status") -> Snapshot:
        return await self.admit(self.steering.store.issues.load(issue), verb)

    async def visible(self, index: Index) -> list[Snapshot]:
        snapshots = [snapshot for _, snapshot in self.steering.store.issues.page(index)[1]]
        repositories = list({snapshot.repository for snapshot in snapshots})
        seen: dict[Repository, bool] = {}
        for start in range(0, len(repositories), _LOOK_UPS_AT_ONCE):
            some = repositories[start : start + _LOOK_UPS_AT_ONCE]
            answers = await asyncio.gather(*(self._sight.sees(self.link, each) for each in some))
            seen.update(zip(some, answers, strict=True))
        return [snapshot for snapshot in snapshots if seen[snapshot.repository]]

    def act(
        self,
        snapshot: Snapshot,
        reading: Reading,
        displayed: tuple[str, ...] = (),
        *,
        run: int | None = None,
        written_at: float | None = None,
        key: int | None = None,
    ) -> Say:
        """`snapshot` has just been admitted, which on a public repository took write permission."""
        author = Author(login=self.link.login, id=self.link.user_id, can_write=True)
        once = f"telegram.{self.settings.telegram_bot_id}.{self._update_id if key is None else key}"
        verdict = self.steering.act(
            snapshot, author, "telegram", reading, displayed, run=run, key=once, written_at=written_at
        )
        view = self.view(self.steering.load(snapshot.key))
        done = "" if reading.verb == "status" else f": {code(f'/{reading.verb}')} accepted."
        lines = [title(view, self.settings) + (done if verdict.accepted else ": nothing changed.")]
        if verdict.reply:
            lines.append(from_markdown(verdict.reply))
        if verdict.accepted and view.state.run is None and reading.verb != "status":
            lines.append(words.NO_RUN_YET)
        stop = {"pause": "paused", "abort": "abort"}.get(reading.verb) if verdict.accepted else None
        if view.state.run and (item := next((item for item in view.items if item.kind == stop), None)):
            return prompt(view, item, self.settings)
        # A reply to "that is not a number" is another try at the same question.
        again = verdict.reaction == "confused" and reading.verb == "answer" and not reading.miss
        memo = Memo(issue=snapshot.key, verb="answer", text=reading.text.split()[0]) if again else None
        return Say("\n".join(lines), memo=memo or Memo(issue=snapshot.key))

    def ask_to_confirm(self, snapshot: Snapshot, reading: Reading) -> Say:
        view, name = self.view(snapshot), f"confirm:{self._update_id}"
        run = view.state.run.number if view.state.run else 0
        memo = Memo(issue=snapshot.key, verb=reading.verb, text=reading.text, run=run)
        self.steering.store.chats.keep_memo(self.link.chat, name, memo, _CONFIRM_WITHIN)
        question, label = words.CONFIRM[reading.verb]
        buttons = [[Button(label, name), Button("No, leave it", f"leave:{self._update_id}")]]
        return Say(question.format(title(view, self.settings)), buttons, Memo(issue=snapshot.key))
