"""What must be true of an issue, worked out from its history alone. It shares no code with the server."""

import re
from collections import Counter

from tests.chaos.history import PHASES
from tests.support.prompts import without_earlier_notes

REACTIONS = {"accepted": "+1", "refused": "-1", "not_understood": "confused"}
# A directive may be refused only if one of these was written after it.
OVERTAKEN_BY = {
    "pause": {"resume"},
    "abort": {"resume"},
    "resume": {"pause", "abort"},
    "steer": {"steer", "unsteer"},
    "unsteer": {"steer", "unsteer"},
    "redo": {"redo"},
    "help": set(),
}


def flow(written):
    now = "running"
    for each in sorted(written, key=lambda each: each.id):
        if each.verb in ("resume", "abort") or (each.verb == "pause" and now == "running"):
            now = {"resume": "running", "abort": "abort", "pause": "paused"}[each.verb]
    return now


def guidance(written):
    words = []
    for each in written:
        if each.verb in ("steer", "unsteer"):
            words = [*words, *each.words[2:]] if "+" in each.words else each.words[1:]
    return words


def _details(ending, kind):
    return [event["detail"] for event in ending.events if event["kind"] == kind]


def _accepted(history, ending, verb):
    ids = {each["comment"] for each in _details(ending, "directive") if each["outcome"] == "accepted"}
    return [each for each in history.written if each.verb == verb and each.id in ids]


def _markers(ending):
    return Counter(
        key for each in ending.comments for key in re.findall(r"<!-- steersman:(\S+) -->", each.body)
    )


def the_state_is_what_the_comments_say(history, ending):
    expected = (flow(history.written), guidance(history.written), flow(history.written) == "abort")
    found = (ending.state["flow"], (ending.state["guidance"] or "").split(), "needs-human" in ending.labels)
    if found != expected:
        yield f"flow, guidance and label are {found}, not {expected}"


def each_directive_is_applied_once(history, ending):
    applied = Counter(each["comment"] for each in _details(ending, "directive"))
    for each in history.written:
        if applied[each.id] != 1:
            yield f"{each.body!r} was applied {applied[each.id]} times"


def each_directive_gets_its_one_reaction(history, ending):
    outcomes = {each["comment"]: REACTIONS[each["outcome"]] for each in _details(ending, "directive")}
    reactions = {each.id: [r for r in each.reactions if r != "rocket"] for each in ending.comments}
    for index, each in enumerate(history.written):
        later = {other.verb for other in history.written[index + 1 :]}
        may_be_refused = each.verb not in OVERTAKEN_BY or later & OVERTAKEN_BY[each.verb]
        allowed = {"+1", "-1"} if may_be_refused else {"+1"}
        if each.verb == "redo" and each.words[1] not in PHASES:
            allowed = {"confused"}
        if reactions[each.id] != [outcomes.get(each.id)] or reactions[each.id][0] not in allowed:
            yield f"{each.body!r} has the reactions {reactions[each.id]}"


def each_reply_is_posted_once(history, ending):
    markers = _markers(ending)
    yield from (f"{key} was posted {count} times" for key, count in markers.items() if count > 1)
    accepted = {each["comment"] for each in _details(ending, "directive") if each["outcome"] == "accepted"}
    for each in history.written:
        if (each.verb == "help" or each.id not in accepted) and not markers[f"reply.comment.{each.id}"]:
            yield f"{each.body!r} got no reply"
    if (count := sum(key.startswith("status.") for key in markers)) != 1:
        yield f"there are {count} status comments"


def no_step_starts_past_a_stored_stop(history, ending):
    resumes = [each for each in history.written if each.verb == "resume"]
    for stop in (each for each in history.written if each.verb in ("pause", "abort") and each.stored_at):
        lifted_at = min((each.written_at for each in resumes if each.id > stop.id), default=float("inf"))
        for offer in history.offers:
            if stop.stored_at < offer.asked_at and offer.answered_at < lifted_at:
                yield f"step {offer.step} was offered after {stop.body!r} was stored"
    by_id, applied = {each.id: each for each in history.written}, []
    for event in ending.events:
        if event["kind"] == "directive":
            applied.append(by_id[event["detail"]["comment"]])
        elif event["kind"] == "step_started" and flow(applied) != "running":
            yield f"the audit trail starts step {event['detail']['step']} while the flow is {flow(applied)}"


def each_step_has_one_phase_and_one_end(history, ending):
    started = [(each["step"], each["phase"]) for each in _details(ending, "step_started")]
    ended = [each["step"] for kind in ("step_finished", "step_abandoned") for each in _details(ending, kind)]
    if not [step for step, _ in started] == sorted(ended) == list(range(1, len(started) + 1)):
        yield f"steps {started} were started, and {sorted(ended)} ended"
    if unknown := {(offer.step, offer.phase) for offer in history.offers} - set(started):
        yield f"steps {unknown} were offered and then forgotten"


def each_redo_reaches_one_finished_step(history, ending):
    finished = {each["step"] for each in _details(ending, "step_finished")}
    for redo in _accepted(history, ending, "redo"):
        _, phase, note = redo.words
        steps = {
            (each.step, each.phase) for each in history.offers if note in without_earlier_notes(each.guidance)
        }
        if [reached for step, reached in steps if step in finished] != [phase]:
            yield f"{redo.body!r} reached the steps {sorted(steps)}"


def the_agent_gets_only_accepted_answers(history, ending):
    accepted = [tuple(each.words[1:]) for each in _accepted(history, ending, "answer")]
    if len(dict(accepted)) != len(accepted):
        yield f"a question took two answers: {accepted}"
    abandoned = {each["id"] for each in _details(ending, "question_abandoned")}
    received = {pair for offer in history.offers for pair in offer.answers.items()}
    if not {pair for pair in accepted if pair[0] not in abandoned} <= received <= set(accepted):
        yield f"the answers {accepted} were accepted, and {received} received"
    for id_ in dict(accepted).keys() - {each["id"] for each in _details(ending, "question_asked")}:
        yield f"{id_} was answered and never asked"


def no_run_passes_a_gate_unapproved(history, ending):
    named, approved = {each.words[1] for each in _accepted(history, ending, "approve")}, False
    for event in ending.events if history.asks else ():
        if event["kind"] == "approved":
            approved = event["detail"]["id"] in named
        elif event["kind"] == "step_started" and event["detail"]["phase"] != "ship":
            approved = False
        elif event["kind"] == "step_started" and not approved:
            yield f"step {event['detail']['step']} passed the gate"


PROMISES = (
    each_directive_is_applied_once,
    each_directive_gets_its_one_reaction,
    each_reply_is_posted_once,
    no_step_starts_past_a_stored_stop,
    each_step_has_one_phase_and_one_end,
    each_redo_reaches_one_finished_step,
    the_agent_gets_only_accepted_answers,
    no_run_passes_a_gate_unapproved,
)


def broken(promises, history, ending):
    return [f"{history.name}: {each.__name__}: {how}" for each in promises for how in each(history, ending)]
