"""From a form to a directive. The core decides what becomes of it."""

from flask import Response, abort, jsonify, request
from werkzeug.datastructures import MultiDict

from app.core import DECLARED, Act, form_named, messages
from app.core.model.change import Verdict, confused, refused
from app.core.model.inputs import Reading
from app.core.model.state import IssueState
from app.core.present import standing
from app.core.text.escape import inline
from app.core.text.tokens import take_id
from app.github.permissions import Admission
from app.store.snapshots import Snapshot
from app.web.inbox import drafts
from app.web.inbox.answer_forms import WrongField, answer_of, typed_in
from app.web.inbox.rendering import from_script, in_words, pill, with_code
from app.web.inbox.routing import RUN_RULE, STOP_PATH, Trouble, own_path, routes, see_other
from app.web.inbox.run_page import Refusal, show_run
from app.web.inbox.viewer import Viewer
from steersman.errors import BadInput
from steersman.issue import Issue

LONGEST_TEXT = 65_536  # as for a comment on GitHub
_DONE = {
    "answer": "Answered: {}.",
    "approve": "Approved.",
    "reject": "Rejected.",
    "dismiss": "Marked as reviewed.",
    "steer": "Guidance set.",
    "add": "Added to the guidance.",
    "unsteer": "Guidance cleared.",
    "pause": "Paused. No further step starts.",
    "pause-all": "",
    "resume": "Resumed.",
    "abort": "Aborted.",
    "cancel": "Cancelled.",
    "start": "A run is asked for.",
    "redo": "The phase will run again.",
    "skip": "The phase will be skipped.",
}


def _verb(button: str) -> str:
    return {"add": "steer", "pause-all": "pause"}.get(button, button)


def _reading(button: str, form: MultiDict[str, str], state: IssueState) -> Reading:
    verb, stops = _verb(button), form.getlist("stop")
    note = typed_in(form, "text")
    match button:
        case "answer" | "approve" | "reject" | "dismiss":
            id_ = form["request"]
            if take_id(id_) != (id_, ""):
                abort(400)
            if button == "answer" and (asked := form_named(state, id_)):
                return answer_of(id_, asked.shape, form)
            return Reading(verb=verb, request=id_, note=note)
        case "resume" if len(stops) == 1 and take_id(stops[0])[0]:
            return Reading(verb=verb, request=stops[0], note=note)
        case "pause-all":
            return Reading(verb=verb, scope="repository", note=note)
        case "redo" | "skip":
            return Reading(verb=verb, phases=(form["phase"],), note=note)
    return Reading(verb=verb, note="" if button == "unsteer" else note, adds=button == "add")


def _verdict(viewer: Viewer, admission: Admission, button: str) -> Verdict:
    """The reply to what is accepted opens by saying what was done."""
    form = request.form
    run = int(shown) if (shown := form.get("run", "")).isdecimal() and len(shown) < 10 else abort(400)
    reading = _reading(button, form, admission.snapshot.state())
    if admission.confirmed and len(messages.arguments(reading)) > LONGEST_TEXT:
        return confused(f"That is over {LONGEST_TEXT:,} characters. Shorten it, or link to the long part.")
    act = Act(surface="web", reading=reading, displayed=tuple(form.getlist("stop")), run=run, typed=False)
    verdict = admission.act(viewer.steering, act)
    if not verdict.accepted:
        return verdict
    done = _DONE[button].format(inline(in_words(reading.value)))
    return verdict._replace(reply=f"{done} {verdict.reply or ''}".strip())


def _act(viewer: Viewer, found: Snapshot | None, about: str = "") -> Response:
    if (button := request.form["do"]) not in _DONE:
        abort(400)
    admission = viewer.admit(found, _verb(button))
    try:
        verdict = _verdict(viewer, admission, button)
        field = "text" if verdict.reaction == "confused" else None
    except WrongField as wrong:
        verdict, field = confused(str(wrong)), wrong.name
    snapshot, confirmed = viewer.steering.load(admission.snapshot.key), admission.confirmed
    if (
        confirmed
        and not verdict.accepted
        and (ended := drafts.ending(viewer, snapshot, request.form.get("key", "")))
    ):
        verdict, field = refused(f"Nothing changed. {ended}"), None
    said = about + (verdict.reply or "Nothing changed.")
    if from_script():
        stopped = verdict.accepted and DECLARED[_verb(button)].only_stops
        word = standing(snapshot.state(), viewer.steering.context(snapshot)) if stopped else None
        shown = pill(str(word)) if word in ("paused", "aborted") else None
        response = jsonify(message=with_code(said), field=field, standing=shown)
        response.status_code = 200 if verdict.accepted else 409
        return response
    if verdict.accepted:
        viewer.leave_message(said)
        return see_other(own_path(request.form.get("back", request.path)) if confirmed else STOP_PATH)
    if not confirmed:
        raise Trouble(409, "Nothing changed", said)
    return show_run(viewer, snapshot, Refusal(said, request.form, field))


@routes.post(RUN_RULE)
def act(owner: str, repo: str, number: int) -> Response:
    viewer = Viewer()
    return _act(viewer, viewer.steering.find_named(f"{owner}/{repo}", number))


@routes.get(STOP_PATH)
def stop_page() -> Response:
    """For when GitHub is down, and so no run may be shown."""
    return Viewer().page("stop.html", issue=request.args.get("issue", ""))


@routes.post(STOP_PATH)
def stop() -> Response:
    viewer = Viewer()
    try:
        issue = Issue(request.form["issue"])
    except BadInput:
        raise Trouble(400, "That is not an issue", "Write it like `acme/api#42`, or paste its URL.") from None
    found = viewer.steering.find_steered(f"{issue.owner}/{issue.repo}", issue.number)
    return _act(viewer, found, f"`{issue}`: ")
