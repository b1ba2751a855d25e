"""An issue's page, on which anyone can comment as anyone, and review or merge a pull request."""

from aiohttp import web

from sandbox.control import comments, pulls
from sandbox.model import Issue, Refusal
from sandbox.pages.common import fields, people, redirect, render
from sandbox.pages.markdown import to_html
from sandbox.views.accounts import iso
from sandbox.views.issues import REACTIONS
from sandbox.world import World

EMOJI = dict(zip(REACTIONS, "👍👎😄🎉😕❤🚀👀", strict=True))


def _issue(w: World, request: web.Request) -> Issue:
    issue = w.issue("{owner}/{repo}#{number}".format_map(request.match_info))
    if issue.deleted:
        raise Refusal(410, "This issue was deleted.")
    return issue


async def index(w: World, request: web.Request) -> web.Response:
    issues = (each for repo in w.repos.values() if not repo.deleted for each in repo.issues.values())
    return render("index.html", issues=[each for each in issues if not each.deleted and not each.moved_to])


async def show(w: World, request: web.Request) -> web.Response:
    template = "thread.html" if "thread" in request.query else "issue.html"
    by = request.query.get("by") or people(w)[0]
    return render(
        template, issue=_issue(w, request), people=people(w), by=by, emoji=EMOJI, iso=iso, to_html=to_html
    )


async def post(w: World, request: web.Request) -> web.Response:
    form = await fields(request)
    by, body = form.get("by", "").strip(), form.get("body", "")
    button, ref = form.get("do"), _issue(w, request).ref
    if not by or not (body.strip() or button in ("approve", "merge")):
        raise Refusal(422, "A comment needs an author and some text.")
    if button == "merge":
        await pulls.merge(w, ref, by=by)
    elif button in ("approve", "request_changes"):
        await pulls.review(
            w, ref, body, by=by, state="approved" if button == "approve" else "changes_requested"
        )
    else:
        await comments.comment(w, ref, body, by=by)
    return redirect(f"{request.path}#new", by=by)
