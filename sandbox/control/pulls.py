"""Pull requests that the App has opened: their branches, their reviews and their merging."""

import re
from typing import Literal

from sandbox import branches, hooks
from sandbox.control import comments, issues
from sandbox.model import Issue, Refusal
from sandbox.records import Deliver, Event, SeenPullRequest
from sandbox.world import World

# As in a squashed commit's message, code is no protection.
_CLOSES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:([\w.-]+/[\w.-]+)?#|gh-)(\d+)", re.I
)


async def set_origin(w: World, repo: str, git_dir: str) -> None:
    """From now on, the repository's branches are those of this bare git repository."""
    it = w.repo(repo)
    it.git_dir = git_dir
    if (default := branches.default_branch(it)) is None:
        it.git_dir = None
        raise Refusal(422, f"{git_dir} is not a bare git repository.")
    it.default_branch = default


def _moved(it: Issue) -> str | None:
    """The new head, if its branch in a real git repository has been pushed to."""
    head = branches.head(it.repo, it.branch) if it.branch and it.repo.git_dir and not it.closed_at else None
    return head if head != it.head_sha else None


def follow_branch(w: World, it: Issue) -> None:
    """Git tells the sandbox nothing, so a push is noticed, and delivered, when the pull request is next looked at."""
    if head := _moved(it):
        before, it.head_sha = it.head_sha, head
        delivery = hooks.about_issue(w, "synchronize", it, w.account("octocat"), before=before, after=head)
        w.spawn(hooks.announce(w, it.id, delivery, "now"))


async def pull_requests(w: World, repo: str) -> list[SeenPullRequest]:
    found = [each for each in w.repo(repo).issues.values() if each.head_sha]
    for each in found:
        follow_branch(w, each)
    return [
        SeenPullRequest(
            name=each.ref,
            by=each.author.login,
            title=each.title,
            body=each.body or "",
            branch=each.branch,
            head_sha=each.head_sha or "",
            state="merged" if each.merged else "closed" if each.closed_at else "open",
            reviewers=[account.login for account in each.reviewers],
        )
        for each in found
    ]


async def review(
    w: World,
    pull: str,
    body: str,
    *,
    by: str,
    state: Literal["commented", "approved", "changes_requested"] = "commented",
    diff_comments: list[str] | None = None,
    created_at: float | None = None,
    deliver: Deliver = "now",
) -> Event:
    """Its `diff_comments` are delivered after it."""
    request, author = comments.pull_named(w, pull), w.account(by)
    follow_branch(w, request)
    it = w.add_comment(request, author, body, "review", created_at)
    it.state = state
    request.reviewers = [each for each in request.reviewers if each is not author]
    on_diff = [w.add_comment(request, author, text, "diff", created_at) for text in diff_comments or ()]
    for each in on_diff:
        each.review = it
    event = await hooks.announce(
        w, it.id, hooks.about_comment(w, "submitted", it, author), deliver, it.created_at
    )
    for each in on_diff:
        await hooks.announce(w, each.id, hooks.about_comment(w, "created", each, author), deliver)
    return event


async def dismiss_review(w: World, review_id: int, *, by: str = "octocat", deliver: Deliver = "now") -> Event:
    it = w.comment(review_id)
    if it.kind != "review" or it.state not in ("approved", "changes_requested"):
        raise Refusal(422, "Only a review that approves or requests changes can be dismissed.")
    it.state = "dismissed"
    return await hooks.announce(w, it.id, hooks.about_comment(w, "dismissed", it, w.account(by)), deliver)


async def merge(w: World, pull: str, *, by: str = "octocat", deliver: Deliver = "now") -> list[Event]:
    """Merges it, and closes the issues that its title and body say it closes. Its own event comes first."""
    it = comments.pull_named(w, pull)
    if it.closed_at:
        raise Refusal(405, f"{pull} is not open.")
    follow_branch(w, it)
    if it.branch and it.head_sha:
        branches.merge(it.repo, it.head_sha, it.repo.default_branch, f"Merge pull request #{it.number}")
    events = [await issues.close(w, pull, by=by, merged=True, deliver=deliver)]
    for name, number in _CLOSES.findall(f"{it.title}\n{it.body or ''}"):
        repo = w.repo_names.get(name.lower()) if name else it.repo
        if repo and (closed := repo.issues.get(int(number))) and not closed.closed_at:
            events.append(await issues.close(w, closed.ref, by=by, deliver=deliver))
    return events
