"""The life of an issue or a pull request."""

from dataclasses import replace

from sandbox import hooks
from sandbox.model import Issue, Refusal
from sandbox.records import Deliver, Event
from sandbox.views import accounts, issues
from sandbox.world import World, new_sha


async def add_issue(
    w: World,
    repo: str,
    *,
    number: int | None = None,
    title: str = "Retry failed requests",
    body: str | None = None,
    by: str = "octocat",
) -> str:
    """Returns the new issue as `acme/api#1`. Nothing is delivered."""
    where = w.repo(repo)
    number = number or where.last_number + 1
    if number in where.issues:
        raise Refusal(422, f"{repo}#{number} exists already.")
    where.last_number = max(where.last_number, number)
    where.issues[number] = Issue(w.next_id("issue"), where, number, title, w.account(by), w.now(), w.now())
    where.issues[number].body = body
    return where.issues[number].ref


async def add_issues(w: World, repo: str, count: int) -> list[str]:
    return [await add_issue(w, repo) for _ in range(count)]


async def add_pull_request(
    w: World,
    repo: str,
    *,
    number: int | None = None,
    title: str = "Retry failed requests",
    by: str = "octocat",
    sha: str | None = None,
) -> str:
    ref = await add_issue(w, repo, number=number, title=title, by=by)
    w.issue(ref).head_sha = sha or new_sha()
    return ref


async def _tell(w: World, action: str, it: Issue, by: str, deliver: Deliver, **parts: object) -> Event:
    delivery = hooks.about_issue(w, action, it, w.account(by), **parts)
    return await hooks.announce(w, it.id, delivery, deliver, it.updated_at)


async def edit_issue(
    w: World,
    issue: str,
    *,
    title: str | None = None,
    body: str | None = None,
    by: str = "octocat",
    deliver: Deliver = "now",
) -> Event:
    it = w.issue(issue)
    given = {name: text for name, text in (("title", title), ("body", body)) if text is not None}
    changes = {name: {"from": issues.issue(w, it)[name] or ""} for name in given}
    it.title, it.body = given.get("title", it.title), given.get("body", it.body)
    it.edits |= dict.fromkeys(given, (w.now(), w.account(by)))
    return await _tell(w, "edited", it, by, deliver, changes=changes)


async def close(
    w: World, issue: str, *, by: str = "octocat", merged: bool = False, deliver: Deliver = "now"
) -> Event:
    it = w.issue(issue)
    it.closed_at, it.merged = w.now(), merged
    return await _tell(w, "closed", it, by, deliver)


async def reopen(w: World, issue: str, *, by: str = "octocat", deliver: Deliver = "now") -> Event:
    it = w.issue(issue)
    it.closed_at = None
    return await _tell(w, "reopened", it, by, deliver)


async def lock(
    w: World, issue: str, locked: bool = True, *, by: str = "octocat", deliver: Deliver = "now"
) -> Event:
    it = w.issue(issue)
    it.locked = locked
    return await _tell(w, "locked" if locked else "unlocked", it, by, deliver)


async def label(w: World, issue: str, name: str, *, by: str = "octocat", deliver: Deliver = "now") -> Event:
    it = w.issue(issue)
    it.labels = list(dict.fromkeys([*it.labels, name]))
    return await _tell(w, "labeled", it, by, deliver, label=issues.label(w, it, name))


async def unlabel(w: World, issue: str, name: str, *, by: str = "octocat", deliver: Deliver = "now") -> Event:
    it = w.issue(issue)
    it.labels = [each for each in it.labels if each != name]
    return await _tell(w, "unlabeled", it, by, deliver, label=issues.label(w, it, name))


def _plain_issue(w: World, ref: str) -> Issue:
    if (it := w.issue(ref)).head_sha:
        raise Refusal(422, f"{ref} is a pull request, which cannot be deleted or transferred.")
    return it


async def delete_issue(w: World, issue: str, *, by: str = "octocat", deliver: Deliver = "now") -> Event:
    it = _plain_issue(w, issue)
    it.deleted = True
    return await _tell(w, "deleted", it, by, deliver)


async def transfer_issue(
    w: World, issue: str, to: str, *, by: str = "octocat", new_ids: bool = False, deliver: Deliver = "now"
) -> Event:
    """Moves an issue to the next number in another repository. `locate` gives its new name."""
    old, target = _plain_issue(w, issue), w.repo(to)
    if target.owner is not old.repo.owner or target is old.repo:
        raise Refusal(422, "An issue can move only to another repository of the same owner.")
    target.last_number += 1
    new = replace(old, id=w.next_id("issue"), repo=target, number=target.last_number)
    target.issues[new.number], old.moved_to, old.comments = new, new, []
    for each in new.comments:
        each.issue = new
        if new_ids:
            del w.comments[each.id]
            each.id = w.next_id(each.kind)
            w.comments[each.id] = each
    changes = {"new_issue": issues.issue(w, new), "new_repository": accounts.repo(w, target)}
    return await _tell(w, "transferred", old, by, deliver, changes=changes)
