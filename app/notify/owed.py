"""What a destination is owed: the derived queue, less what it was already sent. Nothing here changes anything."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from app.core.model.change import Context
from app.core.model.state import IssueState
from app.core.present import Card, cards
from app.settings import Settings
from app.store.notices import Notice


@dataclass(slots=True, frozen=True)
class View:
    """An issue at one moment."""

    state: IssueState
    context: Context

    @property
    def items(self) -> list[Card]:
        return cards(self.state, self.context)

    def item(self, id_: str) -> Card | None:
        return next((item for item in self.items if item.id == id_), None)

    def page(self, settings: Settings) -> str | None:
        return settings.run_page(self.context.repository.name, self.context.number)

    def thread(self, settings: Settings) -> str:
        return f"{settings.github_web_url}/{self.context.repository.name}/issues/{self.context.number}"


class OwedNotice(NamedTuple):
    what: Literal["tell", "remind", "retire"]
    name: str
    item: Card | None
    at: float


def name_of(item: Card) -> str:
    """A question keeps its id when it times out, and is then told again."""
    return f"{item.kind}:{item.id}"


def tasks(
    items: Iterable[Card],
    login: str | None,
    sent: Mapping[str, Notice],
    remind_after: float | None,
) -> list[OwedNotice]:
    """Each with the time from which it is due. A shared channel has no login, and hears of everyone's items."""
    theirs = {name_of(item): item for item in items if login is None or login in item.people}
    found = []
    for name, item in theirs.items():
        notice = sent.get(name, Notice())
        # Nobody is woken for what they did themselves.
        if not item.needs_a_person or (login and item.by == login):
            continue
        if notice.sent_at is None:
            found.append(OwedNotice("tell", name, item, notice.not_before))
        elif remind_after and not notice.reminded and item.blocks != "nothing":
            found.append(
                OwedNotice("remind", name, item, max(notice.sent_at + remind_after, notice.not_before))
            )
    cleared = (name for name in sent if name not in theirs)
    return found + [OwedNotice("retire", name, None, sent[name].not_before) for name in cleared]
