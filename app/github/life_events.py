"""What it means to us when an issue, a repository, a team or an installation changes."""

import time

from app.core.model.inputs import Author, Closed, Described, IssueKey, Labelled, Merged, Pushed, Transferred
from app.core.model.policy import Policy
from app.core.model.teams import teams_in
from app.github.parsed import Origin, ParsedDelivery
from app.github.payloads import InstallationEvent, Repo, RepositoryEvent, TeamEvent, Thread, ThreadEvent, User
from app.store.directory import Presence, Standing

_STANDINGS: dict[str | None, Standing] = {"suspend": "suspended", "unsuspend": "active", "deleted": "removed"}


def closing(origin: Origin, at: int, *, reopened: bool = False) -> ParsedDelivery:
    identity = f"{'reopened' if reopened else 'closed'}.{at}"
    return origin.parsed(identity, Closed(at=at, reopened=reopened), needs_state=True)


def merging(origin: Origin, number: int, at: int) -> ParsedDelivery:
    merged = Merged(pull_request=IssueKey(origin.repository.id, number), at=at)
    return origin.parsed(f"merged.{number}", merged, follows_links=True, needs_state=True)


def thread_event(origin: Origin, event: ThreadEvent) -> ParsedDelivery | None:
    at, changes = int(event.thread.updated_at.timestamp()), event.changes
    match event.action:
        case "closed" if event.thread.merged_at:
            return merging(origin, origin.number, int(event.thread.merged_at.timestamp()))
        case "closed" | "reopened":
            return closing(origin, at, reopened=event.action == "reopened")
        case "deleted":
            return closing(origin, max(at, int(time.time())))
        case "edited" if changes and (changes.title or changes.body):
            return origin.parsed(
                f"described.{origin.delivery}", Described(issue=event.thread.text), needs_state=True
            )
        case "synchronize" if event.before and event.after:
            pushed = Pushed(before=event.before, after=event.after)
            return origin.parsed(
                f"pushed.{event.before}.{event.after}.{at}", pushed, follows_links=True, needs_state=True
            )
        case "labeled" | "unlabeled" if event.label and event.sender:
            return _labelled(
                origin,
                event.label.name.lower(),
                event.sender,
                event.thread,
                removed=event.action == "unlabeled",
            )
        case "transferred" if changes and changes.new_issue and changes.new_repository and event.installation:
            to = IssueKey(changes.new_repository.id, changes.new_issue.number)
            moved = origin.parsed(f"transferred.{to}", Transferred(to=to), needs_state=True)
            destination = changes.new_repository.installed_by(event.installation)
            return moved._replace(repositories=((destination, "unknown"),))
    return None


def _labelled(
    origin: Origin, label: str, sender: User, thread: Thread, *, removed: bool
) -> ParsedDelivery | None:
    if not origin.may_be_listed(sender):
        return None

    def is_wanted(policy: Policy, people: frozenset[str]) -> bool:
        # Strangers cannot label, so it costs little to ask whether this person has just joined a team.
        may_have_joined = not removed and bool(teams_in(policy.authorized_users))
        return label in policy.start_labels and (sender.login in people or may_have_joined)

    author, issue = Author(login=sender.login, id=sender.id), thread.text
    return origin.parsed(
        f"label.{removed}.{issue.at}.{label}",
        Labelled(
            label=label,
            author=author,
            at=issue.at,
            private=origin.repository.private,
            removed=removed,
            issue=None if removed else issue,
        ),
        is_wanted,
        needs_state=removed,
        vouch_for=author,
    )


def repository_event(event: RepositoryEvent) -> ParsedDelivery | None:
    if event.installation is None:
        return None
    presence: Presence = "no" if event.action == "deleted" else "yes"
    return ParsedDelivery(repositories=((event.repository.installed_by(event.installation), presence),))


def team_event(event: TeamEvent) -> ParsedDelivery:
    return ParsedDelivery(teams_of=event.organization.login)


def installation_event(event: InstallationEvent) -> ParsedDelivery:
    if standing := _STANDINGS.get(event.action):
        return ParsedDelivery(installation=(event.installation.id, standing))
    # That is how GitHub reports a change from all repositories to selected ones.
    if event.action == "removed" and not event.repositories_removed:
        return ParsedDelivery(installation=(event.installation.id, "narrowed"))
    changes: tuple[tuple[list[Repo], Presence], ...] = (
        (event.repositories or event.repositories_added, "yes"),
        (event.repositories_removed, "no"),
    )
    return ParsedDelivery(
        repositories=tuple(
            (repo.installed_by(event.installation), now) for repos, now in changes for repo in repos
        ),
        added_at=time.time(),
    )
