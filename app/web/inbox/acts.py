"""From a form to a directive. The core decides what becomes of it."""

from dataclasses import replace

from flask import Response, abort, jsonify, request
from werkzeug.datastructures import MultiDict

from app.core.reading import Reading
from app.core.state import IssueState
from app.core.turn import Verdict, refused
from app.core.words import take_id
from app.store.snapshots import Snapshot
from app.web.inbox.answer_forms import answer_text
from app.web.inbox.cards import question_named
from app.web.inbox.rendering import from_script, with_code
from app.web.inbox.routing import RUN_RULE, own_path, routes, see_other
from app.web.inbox.run_page import Refusal, show_run
from app.web.inbox.viewer import Viewer

LONGEST_TEXT = 65_536  # as for a comment on GitHub
_DONE = {
    "answer": "Answered.",
    "approve": "Approved.",
    "reject": "Rejected.",
    "dismiss": "Marked as reviewed.",
    "steer": "Guidance set.",
    "add": "Added to the guidance.",
    "unsteer": "Guidance cleared.",
    "pause": "Paused. No further step starts.",
    "resume": "Resumed.",
    "abort": "Aborted.",
    "cancel": "Cancelled.",
    "redo": "The phase will run again.",
    "skip": "The phase will be skipped.",
}


def _reading(button: str, form: MultiDict[str, str], state: IssueState) -> Reading:
    text, stops = form.get("text", "").strip(), form.getlist("stop")
    match button:
        case "answer" | "approve" | "reject" | "dismiss":
            id_ = form["request"]
            if take_id(id_) != (id_, ""):
                abort(400)
            if button == "answer" and (question := question_named(state, id_)):
                text = answer_text(question.shape, form)
            text = f"{id_} {text}"
        case "resume" if len(stops) == 1 and take_id(stops[0])[0]:
            # With the id first, a note that opens with something shaped like one stays a note.
            text = f"{stops[0]} {text}"
        case "redo" | "skip":
            text = f"{form['phase']} {text}"
        case "add":
            text = f"+ {text}"
        case "unsteer":
            text = ""
    return Reading(verb="steer" if button == "add" else button, text=text.replace("\r\n", "\n").strip())


def _verdict(viewer: Viewer, snapshot: Snapshot, button: str) -> Verdict:
    form, steering, repository = request.form, viewer.steering, snapshot.repository
    reading, author = _reading(button, form, snapshot.state()), viewer.author
    if len(reading.text) > LONGEST_TEXT:
        return refused(f"That is over {LONGEST_TEXT:,} characters. Shorten it, or link to the long part.")
    if not repository.private:
        author = replace(author, can_write=viewer.can_write([repository])[repository.id])
    run = int(shown) if (shown := form.get("run", "")).isdecimal() and len(shown) < 10 else abort(400)
    return steering.act(snapshot, author, "web", reading, tuple(form.getlist("stop")), run=run)


@routes.post(RUN_RULE)
def act(owner: str, repo: str, number: int) -> Response:
    viewer = Viewer()
    snapshot, button = viewer.issue(f"{owner}/{repo}", number), request.form["do"]
    if button not in _DONE:
        abort(400)
    verdict = _verdict(viewer, snapshot, button)
    said = f"{_DONE[button] if verdict.accepted else ''} {verdict.reply or ''}".strip()
    if from_script():
        response = jsonify(message=with_code(said))
        response.status_code = 200 if verdict.accepted else 409
        return response
    if not verdict.accepted:
        return show_run(viewer, viewer.steering.load(snapshot.key), Refusal(said, request.form))
    viewer.steering.store.sessions.leave_message(viewer.session, said)
    return see_other(own_path(request.form.get("back", request.path)))
