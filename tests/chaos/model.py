"""What must be true of an issue, worked out from its history alone. It shares no code with the server."""

import math
import re
from collections import Counter, defaultdict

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


STOPS = ("pause", "abort")


def _fails(comment):
    verbs = {line.verb for line in comment.lines}
    unknown_phase = any(line.verb == "redo" and line.words[1] not in PHASES for line in comment.lines)
    return unknown_phase or ("resume" in verbs and not verbs.isdisjoint(STOPS))


def acting(written):
    """The directives of a comment act all or none, but a stop always does."""
    return [line for each in written for line in each.lines if line.verb in STOPS or not _fails(each)]


def flow(written):
    now = "running"
    for each in sorted(acting(written), key=lambda each: each.place):
        if each.verb in ("resume", "abort") or (each.verb == "pause" and now == "running"):
            now = {"resume": "running", "abort": "abort", "pause": "paused"}[each.verb]
    return now


def guidance(written):
    words = []
    for each in acting(written):
        if each.verb in ("steer", "unsteer"):
            again = any(line.verb == "steer" for line in each.comment.lines[: each.index])
            kept = words if "+" in each.words or (again and each.verb == "steer") else []
            words = [*kept, *(word for word in each.words[1:] if word != "+")]
    return words


def _details(ending, kind):
    return [event["detail"] for event in ending.events if event["kind"] == kind]


def _outcomes(ending):
    """For each comment, those of its directives in order."""
    outcomes = defaultdict(list)
    for each in _details(ending, "directive"):
        outcomes[each["comment"]].append(REACTIONS[each["outcome"]])
    return outcomes


def _accepted(history, ending, verb):
    outcomes = _outcomes(ending)
    pairs = (pair for each in history.written for pair in zip(each.lines, outcomes[each.id], strict=False))
    return [line for line, outcome in pairs if line.verb == verb and outcome == "+1"]


def _markers(ending):
    return Counter(
        key for each in ending.comments for key in re.findall(r"<!-- steersman:(\S+) -->", each.body)
    )


def the_state_is_what_the_comments_say(history, ending):
    expected = (flow(history.written), guidance(history.written), flow(history.written) == "abort")
    found = (ending.state["flow"], (ending.state["guidance"] or "").split(), "needs-human" in ending.labels)
    if found != expected:
        yield f"flow, guidance and label are {found}, not {expected}"


def the_flow_is_what_the_comments_say(history, ending):
    if ending.state["flow"] != flow(history.written):
        yield f"the flow is {ending.state['flow']}, not {flow(history.written)}"


def each_directive_is_applied_once(history, ending):
    outcomes = _outcomes(ending)
    for each in history.written:
        if len(outcomes[each.id]) != len(each.lines):
            yield f"{each.body!r} was applied as {outcomes[each.id]}"


def each_comment_gets_its_one_reaction(history, ending):
    outcomes, in_order = _outcomes(ending), acting(history.written)
    reactions = {each.id: [r for r in each.reactions if r != "rocket"] for each in ending.comments}
    for each in history.written:
        its = outcomes[each.id]
        expected = "confused" if _fails(each) else "+1" if set(its) == {"+1"} else "-1"
        if reactions[each.id] != [expected]:
            yield f"{each.body!r} has the reactions {reactions[each.id]}"
        for line, outcome in zip(each.lines, its, strict=False):
            later = {other.verb for other in in_order if other.comment.id > each.id}
            may_be_refused = line.verb not in OVERTAKEN_BY or later & OVERTAKEN_BY[line.verb]
            allowed = {"+1", "-1"} if may_be_refused else {"+1"}
            if outcome not in ({"-1", "confused"} if _fails(each) and line.verb not in STOPS else allowed):
                yield f"line {line.index} of {each.body!r} came out as {outcome}"


def each_reply_is_posted_once(history, ending):
    markers, outcomes = _markers(ending), _outcomes(ending)
    yield from (f"{key} was posted {count} times" for key, count in markers.items() if count > 1)
    for each in history.written:
        is_owed = "/help" in each.body or set(outcomes[each.id]) != {"+1"}
        if is_owed and not markers[f"reply.comment.{each.id}"]:
            yield f"{each.body!r} got no reply"
    if (count := sum(key.startswith("status.") for key in markers)) != 1:
        yield f"there are {count} status comments"


def no_step_starts_past_a_stored_stop(history, ending):
    lines = acting(history.written)
    resumes = [line.comment for line in lines if line.verb == "resume"]
    for stop in (line.comment for line in lines if line.verb in STOPS and line.comment.binding_from):
        lifted_at = min((each.written_at for each in resumes if each.id > stop.id), default=float("inf"))
        for offer in history.offers:
            if stop.binding_from < offer.asked_at and offer.answered_at < lifted_at:
                yield f"step {offer.step} was offered after {stop.body!r} had to be known"
    by_id, applied = {each.id: each for each in history.written}, []
    for event in ending.events:
        if event["kind"] == "directive":
            applied.append(by_id[event["detail"]["comment"]])
        elif event["kind"] == "step_started" and flow(applied) != "running":
            yield f"the audit trail starts step {event['detail']['step']} while the flow is {flow(applied)}"


def steps_past(pause_all, resume_all, history):
    return [
        f"{history.name}: step {offer.step} was offered after its repository's pause had to be known"
        for offer in history.offers
        if (pause_all.binding_from or math.inf) < offer.asked_at and offer.answered_at < resume_all.written_at
    ]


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
            yield f"{redo.comment.body!r} reached the steps {sorted(steps)}"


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
    each_comment_gets_its_one_reaction,
    each_reply_is_posted_once,
    no_step_starts_past_a_stored_stop,
    each_step_has_one_phase_and_one_end,
    each_redo_reaches_one_finished_step,
    the_agent_gets_only_accepted_answers,
    no_run_passes_a_gate_unapproved,
)
# Steps, labels and reactions may repeat or be out of date then.
PROMISES_AFTER_A_ROLLBACK = (
    the_flow_is_what_the_comments_say,
    each_directive_is_applied_once,
    no_step_starts_past_a_stored_stop,
)


def broken(promises, history, ending):
    return [f"{history.name}: {each.__name__}: {how}" for each in promises for how in each(history, ending)]
