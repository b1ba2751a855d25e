"""What a destination is owed: the derived queue, less what it was already sent. Nothing here changes anything."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from app.core.model.change import Context, Event
from app.core.model.state import IssueState
from app.core.present import messages
from app.core.requests import queue
from app.core.requests.queue import Item
from app.core.runs.status import run_status
from app.settings import Settings
from app.store.notices import Notice

# The run goes on past these, so they come without a sound and without a reminder.
QUIET_KINDS = ("flag", "skipped")
_OUTCOMES = {
    "question_answered": "Answered",
    "question_defaulted": "Nobody answered in time, so the agent's default was used",
    "question_timed_out": "Nobody answered in time",
    "question_abandoned": "Abandoned when the run was stopped",
    "approved": "Approved",
    "rejected": "Rejected",
    "approval_voided": "Withdrawn, because the run has changed",
    "settled": "Resumed",
    "dismissed": "Dismissed",
}


@dataclass(slots=True, frozen=True)
class View:
    """An issue at one moment."""

    state: IssueState
    context: Context

    @property
    def items(self) -> list[Item]:
        return queue.items(self.state, self.context)

    def item(self, id_: str) -> Item | None:
        return next((item for item in self.items if item.id == id_), None)

    def page(self, settings: Settings) -> str | None:
        """The run in the inbox, if the inbox is on and has a public address."""
        if not (settings.public_url and settings.has_inbox):
            return None
        return f"{settings.public_url}/runs/{self.context.repository.name}/{self.context.number}"

    def thread(self, settings: Settings) -> str:
        return f"{settings.github_web_url}/{self.context.repository.name}/issues/{self.context.number}"


class Errand(NamedTuple):
    what: Literal["tell", "remind", "retire"]
    name: str
    item: Item | None
    at: float


def name_of(item: Item) -> str:
    """A question keeps its id when it times out, and that is news."""
    return f"{item.kind}:{item.id}"


def is_news(item: Item, state: IssueState, login: str | None) -> bool:
    """A sleeping run needs nobody, and nobody is woken for what they did themselves."""
    match item.kind:
        case "declared_wait":
            return False
        case "paused" | "abort":
            mark = state.pause if item.kind == "paused" else state.abort
            return mark is not None and mark.by != login
        case "skipped" if login and state.run:
            stop = next(stop for stop in state.run.stops if stop.id == item.id)
            return stop.reason != messages.skipped_by(login, stop.phase or "")
    return True


def errands(
    state: IssueState,
    items: Iterable[Item],
    login: str | None,
    sent: Mapping[str, Notice],
    remind_after: float | None,
) -> list[Errand]:
    """Each with the time from which it is due. A shared channel has no login, and hears of everyone's items."""
    theirs = {name_of(item): item for item in items if login is None or login in item.people}
    found = []
    for name, item in theirs.items():
        notice = sent.get(name, Notice())
        if not is_news(item, state, login):
            continue
        if notice.sent_at is None:
            found.append(Errand("tell", name, item, notice.not_before))
        elif remind_after and not notice.reminded and item.kind not in QUIET_KINDS:
            found.append(Errand("remind", name, item, max(notice.sent_at + remind_after, notice.not_before)))
    cleared = (name for name in sent if name not in theirs)
    return found + [Errand("retire", name, None, sent[name].not_before) for name in cleared]


def outcome(name: str, state: IssueState, events: Sequence[Event]) -> str:
    """What became of an item, as plain text, from the end of the audit trail."""
    kind, _, id_ = name.partition(":")
    run = state.run
    for event in reversed(events):
        if event.detail.get("id") == id_ and event.kind in _OUTCOMES:
            if kind == "timed_out" and event.kind != "settled":
                break
            still_open = run and run.approval and run.approval.id == id_
            return _said(_OUTCOMES[event.kind], event) + (" It needs someone else too." if still_open else "")
    if run and run_status(state, run) != "active":
        return "The issue was closed." if run_status(state, run) == "closed" else "The run is over."
    if kind in ("paused", "abort"):
        if state.holds(state.pause if kind == "paused" else state.abort):
            return "A newer stop stands in its place."
        for event in reversed(events):
            if (event.detail.get("verb"), event.detail.get("outcome")) == ("resume", "accepted"):
                return _said("Resumed", event)
    return "This no longer waits for you."


def _said(done: str, event: Event) -> str:
    by = f" by {event.by}" if event.by else ""
    return f"{done}{by}{f', from {messages.SURFACES[event.surface]}' if event.surface else ''}."
