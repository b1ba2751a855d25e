"""The comments that may reach an agent: a listed person's own words, as a reader sees them."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

import structlog
from msgspec import Struct, convert

from app.core import access, receive
from app.core.model.inputs import Author, Remark, Repository
from app.core.model.policy import Policy
from app.core.model.teams import Teams
from app.github.client import GitHub
from app.github.errors import Refused, Unavailable
from app.github.payloads import Comment, Moment
from app.store.intake import Intake

log = structlog.get_logger()

_LAST_EDITS = (
    "query($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { lastEditedAt editor { __typename login } } } }"
)
_LATEST_EDITS = (
    "query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {"
    " issue(number: $number) { comments(last: 100) { nodes { id body lastEditedAt editor { __typename login } } } } } }"
)
_RENAMED = (
    "timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { __typename"
    " ... on RenamedTitleEvent { createdAt actor { __typename login } } } }"
)
_OWN_EDITS = (
    "query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {"
    " issueOrPullRequest(number: $number) { __typename ... on Comment { lastEditedAt editor { __typename login } }"
    f" ... on Issue {{ {_RENAMED} }} ... on PullRequest {{ {_RENAMED} }} }} }} }}"
)
# What one query may name.
MOST = 100
_MOST_IN_A_REVIEW = 300


class Editor(Struct, rename={"type": "__typename"}):
    type: str
    login: str


class LastEdit(Struct, rename={"at": "lastEditedAt"}):
    at: Moment | None
    editor: Editor | None


# By each comment's node id and its body. With the body, it holds whether the comment was listed before or after.
KnownEdits = Mapping[tuple[str, str | None], LastEdit | None]


async def _ask_about(github: GitHub, repository: Repository, number: int, query: str) -> dict[str, Any]:
    """The query's fields of the repository, or none if GitHub cannot find it."""
    owner, _, name = repository.name.partition("/")
    data = await github.query(query, repository.installation, owner=owner, name=name, number=number)
    return data["repository"] or {}


async def latest_edits(github: GitHub, repository: Repository, number: int) -> KnownEdits:
    """Of an issue's last comments, so it need not wait for their listing."""
    issue = (await _ask_about(github, repository, number, _LATEST_EDITS)).get("issue")
    nodes = issue["comments"]["nodes"] if issue else None
    return {(each["id"], each["body"]): convert(each, LastEdit) for each in nodes or () if each}


async def editors_since(github: GitHub, repository: Repository, number: int, moment: int) -> tuple[str, ...]:
    """Who last edited an issue's body, and who its title, if that was later. REST does not show edits of a body."""
    issue = (await _ask_about(github, repository, number, _OWN_EDITS)).get("issueOrPullRequest")
    if not issue:
        raise Unavailable("it is unknown whether the issue was edited")
    renames = issue["timelineItems"]["nodes"]
    edits = [issue, *({"lastEditedAt": each["createdAt"], "editor": each["actor"]} for each in renames)]
    return tuple(
        each.editor.login.lower() if each.editor and each.editor.type == "User" else "ghost"
        for each in convert(edits, list[LastEdit])
        if each.at and each.at.timestamp() > moment
    )


async def last_edits(github: GitHub, repository: Repository, node_ids: list[str]) -> list[LastEdit | None]:
    """None for a comment that has been deleted since, or is too new for GraphQL.

    `updated_at` proves nothing: it may differ from `created_at` from the start, and hiding a comment moves it.
    """
    data = await github.query(_LAST_EDITS, repository.installation, ids=node_ids)
    return convert(data["nodes"], list[LastEdit | None])


def by_listed_people(
    comments: Sequence[Comment], policy: Policy, teams: Teams, intake: Intake
) -> list[Comment]:
    first_ids = intake.first_ids(sorted({each.user.login for each in comments if each.user}))

    def is_theirs(comment: Comment) -> bool:
        user, app = comment.user, comment.performed_via_github_app
        if user is None or not user.is_person or (app and app.slug not in policy.trusted_apps):
            return False
        return access.is_listed(
            Author(login=user.login, id=user.id, known_id=first_ids.get(user.login)), policy, teams
        )

    return [each for each in comments if each.body and is_theirs(each)]


async def as_remarks(
    github: GitHub, repository: Repository, comments: Sequence[Comment], known: KnownEdits | None = None
) -> list[Remark]:
    """Without those that someone else has edited. At most `MOST` may be given."""
    edits = [known.get((each.node_id, each.body)) if known else None for each in comments]
    if None in edits:
        edits = await last_edits(github, repository, [each.node_id for each in comments])
    own = [
        Remark(by=comment.user.login, text=comment.body or "", diff=comment.diff)
        for comment, edit in zip(comments, edits, strict=True)
        if comment.user
        and edit
        and (edit.at is None or (edit.editor and edit.editor.login.lower()) == comment.user.login)
    ]
    return await asyncio.to_thread(receive.read_remarks, own)


async def of_review(github: GitHub, repository: Repository, pull_request: int, review: int) -> list[Remark]:
    """Its comments on the diff, which are all its author's."""
    # The review's own list of comments may leave their line numbers out.
    path, found = f"/repos/{repository.name}/pulls/{pull_request}/comments?per_page={MOST}", []
    try:
        async for page in github.pages(path, installation=repository.installation):
            own = [
                each for each in convert(page.data, list[Comment]) if each.pull_request_review_id == review
            ]
            found += await as_remarks(github, repository, own)
            if len(found) >= _MOST_IN_A_REVIEW:
                break
    except Refused as refusal:
        log.warning("a review's comments cannot be read", review=review, why=str(refusal))
    return found
