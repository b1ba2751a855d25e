"""What we say to people, on every surface. People's and agents' words enter only through `inline` and `block`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from app.core.model.change import MENTION
from app.core.model.inputs import Author, Reading
from app.core.model.state import ActionApproval, Decided, Question, RepositoryMark, Run, Step
from app.core.text.escape import block, inline

SURFACES = {"github": "GitHub", "web": "the web inbox", "telegram": "Telegram"}

NO_GUIDANCE = (
    f"Say what the guidance is. For example: `{MENTION}/steer keep the old API`. "
    f"To clear it, use `{MENTION}/unsteer`."
)
NO_RUN_TO_CANCEL = f"There is no run to cancel. To keep one from starting, use `{MENTION}/abort`."
NO_ACTIVE_RUN = "There is no run in progress."
NO_OPEN_QUESTION = "No question is open."
NO_OPEN_APPROVAL = "Nothing is waiting for approval."
RUN_CANCELLED = f"The run was cancelled, so nothing in it runs again. `{MENTION}/start` asks for a new one."
EARLIER_RUN = "That was written before the current run began. Post it again if you mean this run."
EDITS_NEVER_ACT = "Edits never act. Post the directive as a new comment."
ON_HOLD = (
    "The server is holding runs, so no step starts. Its operator can see why with `steersman-server doctor`."
)
SWITCHED_OFF = "Steering is switched off on the server (`STEERSMAN_ENABLED`), so nothing changed."
NEEDS_WRITE_PERMISSION = "On a public repository, steering needs write permission."
TOO_MANY_UNDECIDED = "Too many earlier directives are waiting for GitHub. Post this again in a few minutes."

NOT_YET_ASKED = "That comes before the request is posted. Read the request first, and then decide."
NOT_A_DIRECTIVE = f"Nothing changed. `{MENTION}/help` lists the directives."

ALREADY_STARTED = "A run has started since that was written."
CLOSED_SINCE = "The issue has been closed since that was written."
RUN_IN_PROGRESS = (
    f"A run is already in progress. `{MENTION}/redo <phase>` sends it back, and `{MENTION}/cancel` ends it, "
    "so that another may start."
)
START_WAITS = f"The run will wait, because the issue is paused or aborted. To go on, post `{MENTION}/resume`."
REDO_AFTER_MERGE = (
    f"The pull request has been merged, so that work is final. `{MENTION}/start <note>` asks for a new run."
)
REVIEW_WITHDRAWN = "That review has since been dismissed or replaced, so nothing runs again for it."
EDIT_NOT_TAKEN = (
    "The issue was edited after this run was asked for, and the agent has the earlier text. "
    f"To pass on the change, comment `{MENTION}/steer + <text>`."
)
CHECK_THE_WORKER = "Check that `steersman work` is running for this repository, and has a free job."

_AWAITED = {
    "gate": "approval",
    "step_approval": "approval of its next step",
    "budget": "more budget",
    "action": "permission",
    "question": "an answer",
    "timed_out": "a decision on a question that timed out",
    "escalation": "a decision",
    "declared_wait": "its time to wake",
    "paused": "its pause to be lifted",
    "abort": "its abort to be lifted",
    "operator-abort": "its abort to be lifted",
    "issue-closed": "its issue to be reopened",
}
_LONGEST_TO_PASTE = 500
_RECORD_SHOWN = 20_000


def spans(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def people(logins: Iterable[str]) -> str:
    return some(f"`{login}`" for login in logins) or "nobody"


def some(names: Iterable[str], most: int = 50) -> str:
    """A team may have thousands of members."""
    ordered = sorted(names)
    rest = len(ordered) - most
    return ", ".join(ordered[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def clock(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"


def directive_list(summaries: Mapping[str, str]) -> str:
    lines = [f"- `{MENTION}{usage}` {summary}" for usage, summary in sorted(summaries.items())]
    return "\n".join(["Open a line of a comment with one of these:", "", *lines])


def to_paste(command: str) -> str:
    """A command that may hold someone's words. Of a long one, only the start is repeated."""
    first, _, more = command.partition("\n")
    if len(first) > _LONGEST_TO_PASTE:
        first, more = first[:60].rpartition(" ")[0], "words"
    shown = inline(first, 4000).replace("/", f"{MENTION}/", 1)
    return f"{shown} (with the rest of your text)" if more.strip() else shown


def arguments(reading: Reading) -> str:
    """What follows the verb, however it was given."""
    value = reading.value
    shown = value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    words = ("+" if reading.adds else "", reading.request, ", ".join(reading.phases), shown, reading.text)
    is_all = reading.scope == "repository"
    head = "all" if is_all else " ".join(filter(None, words)).strip()
    set_apart = is_all or reading.verb in ("approve", "cancel", "skip")
    return f"{head}{':' if set_apart else ''} {reading.note}".strip() if reading.note else head


def contradiction(verb: str, other: str) -> str:
    first, second = sorted((verb, other))
    if first == second:
        return f"That decides one request twice. Post a single `/{verb}`."
    return f"`/{first}` and `/{second}` contradict each other. Post only the one that you mean."


def partly_done(done: Sequence[str], undone: Sequence[str]) -> str:
    if not done:
        return "Nothing changed."
    did, did_not = (spans(f"/{verb}" for verb in dict.fromkeys(verbs)) for verbs in (done, undone))
    return f"Done: {did}. Not done: {did_not or 'the rest'}."


def held_back(readings: Sequence[Reading], *, may_be_text: bool) -> str:
    commands = (
        f"/{each.verb} {arguments(each)}".replace(f"/{each.verb} :", f"/{each.verb}:") for each in readings
    )
    lines = "\n".join(to_paste(command.strip()) for command in commands)
    as_text = "If you meant those words as text, put them in backticks. " if may_be_text else ""
    return f"{as_text}The directives of a comment act together or not at all, so post these again too:\n\n{lines}"


def as_words(reading: Reading, words: str) -> str:
    """For a directive whose whole text looks like another."""
    command = " ".join(filter(None, (f"/{reading.verb}", arguments(reading), f"`{words.strip()}`")))
    return f"If you meant it as the text of `/{reading.verb}`, put it in backticks: {to_paste(command)}."


def not_the_open_gate(verb: str, named: str, waiting: str, command: str) -> str:
    return (
        f"That names `{named}`, but it is `{waiting}` that waits. To {verb} that, post {to_paste(command)}."
    )


def cancel_names_something_else(named: str) -> str:
    return f"`/cancel` ends the whole run, not only `{named}`. If you mean that, post `{MENTION}/cancel`."


def _cannot_say(doubts: Mapping[str, str | None]) -> str:
    teams = (f"`{team}`" + (f" ({inline(why, 300)})" if why else "") for team, why in doubts.items())
    return f"GitHub cannot say who is in {' or '.join(teams)}."


def only_stops(doubts: Mapping[str, str | None]) -> str:
    return (
        f"{_cannot_say(doubts)} Until it can, only `{MENTION}/pause` and `{MENTION}/abort` are taken. "
        "Send this again later; if it lasts, `steersman-server doctor` says what to do."
    )


def note_left_out(doubts: Mapping[str, str | None]) -> str:
    return f"{_cannot_say(doubts)} So the run is stopped, but your note was left out."


def label_not_taken(login: str, label: str, doubts: Mapping[str, str | None]) -> str:
    return (
        f"{_cannot_say(doubts)} So the label {inline(label)} from `{login}` asks for no run. "
        f"Comment `{MENTION}/start` later."
    )


def not_listed(author: Author, doubts: Mapping[str, str | None] | None = None) -> str:
    if author.known_id not in (None, author.id):
        return (
            f"`{author.login}` belonged to another account when it was first seen. If you are meant to steer, "
            f"ask whoever runs the server to run `steersman-server forget {author.login}`."
        )
    if doubts:
        return (
            f"`{author.login}` is not known to be allowed here. {_cannot_say(doubts)} If you are a member, send this "
            "again later; if it lasts, `steersman-server doctor` says what to do."
        )
    return (
        f"`{author.login}` may not steer here. Ask whoever runs the server to add the login to "
        "`STEERSMAN_AUTHORIZED_USERS`, or to this repository in its settings file."
    )


def through_another_app(app: str) -> str:
    return (
        f"That came through the App {inline(app)}, which may only `/pause` or `/abort` for you. "
        "Post it yourself, or have the App added to `trusted_apps` in the server's settings file."
    )


def too_fast(limit: int) -> str:
    return f"That is more than {limit} directives in a minute. Post it again shortly; `/pause` and `/abort` always work."


def overtaken(verb: str, by: str) -> str:
    return f"A newer `{verb}` from `{by}` stands."


def guidance_full(additions: int, characters: int) -> str:
    full = f"Guidance holds {additions} additions and {characters:,} characters."
    return f"{full} Restate it with `{MENTION}/steer <text>`."


def guidance_replaced(others: Sequence[str], unreceived: bool) -> str:
    whose = f"guidance from {people(others)}" if others else "your earlier guidance"
    unused = " that no step had received" if unreceived else ""
    return f"That replaces {whose}{unused}. `{MENTION}/steer + <text>` adds instead."


def guidance_cleared(others: Sequence[str]) -> str:
    return f"That clears guidance from {people(others)}."


def note_dropped(by: str, limit: int) -> str:
    return f"Only {limit} notes can wait for the next step, so the oldest, from `{by}`, was dropped."


def unknown_phase(verb: str, word: str, mended: Reading | None, phases: Sequence[str]) -> str:
    opening = f"No phase is called {inline(word)}." if word else "Name the phase."
    if mended:
        return f"{opening} Try {to_paste(f'/{verb} {arguments(mended)}')}."
    return f"{opening} Try `{MENTION}/{verb} <phase>` with one of {spans(phases)}."


def redo_beats_skip(wanted: Sequence[str], skipped: Sequence[str]) -> str:
    others = f" {spans(skipped)} will be skipped." if skipped else ""
    return f"{spans(wanted)} cannot be skipped: a redo of it is pending.{others}"


def guidance_unreceived(run: Run) -> str:
    phase = run.declaration.makes_changes or run.phase
    is_final = run.is_merged and phase not in run.redoable
    command = "/start" if is_final else f"/redo {phase or '<phase>'}"
    return f"No step of this run is left to receive that guidance. To have it acted on, comment `{MENTION}{command}`."


def stop_after_the_end(cancelled: bool) -> str:
    ended = "been cancelled" if cancelled else "finished"
    return (
        f"The run had already {ended}. This stop holds whatever starts here next, until `{MENTION}/resume`."
    )


def paused_all(repository: str) -> str:
    return (
        f"Every run in {inline(repository)} is paused, and so is any that starts. "
        f"`{MENTION}/resume all` lifts that, on any of its issues."
    )


def resumed_all(repository: str, *, has_note: bool) -> str:
    note = " Your note reaches only this issue's agent." if has_note else ""
    return f"{inline(repository)} is no longer paused. A run that has a stop of its own still waits.{note}"


def not_paused(repository: str) -> str:
    return f"{inline(repository)} as a whole was not paused."


def where_paused(pause: RepositoryMark) -> str:
    return f"on #{pause.number}" if pause.surface == "github" else f"from {SURFACES[pause.surface]}"


def repository_still_paused(pause: RepositoryMark) -> str:
    return (
        f"`{pause.by}` paused the whole repository, {where_paused(pause)}, and that still holds. "
        f"To lift it, post `{MENTION}/resume all`."
    )


def start_waits_for(pause: RepositoryMark) -> str:
    return f"The run will wait: {repository_still_paused(pause)}"


def for_all(verb: str, note: str) -> str:
    return to_paste(f"/{verb} all: {note}" if note else f"/{verb} all")


def only_this_issue(verb: str, note: str) -> str:
    stopped = "paused" if verb == "pause" else "aborted"
    command = for_all("pause", note.lstrip(": "))
    return f"Only this issue is {stopped}. To pause every run in the repository, post {command}."


def moved_since(verb: str) -> str:
    return f"This issue has moved to another repository since. Post {for_all(verb, '')} again, in the one that you mean."


def no_decision(ids: Sequence[str]) -> str:
    return (
        f"{spans(ids)} asked something, and the agent is told that you gave no decision. "
        f"To give one, comment `{MENTION}/steer + <decision>`."
    )


def redo_waits(reason: str, command: str) -> str:
    why = {"paused": "is paused", "operator-abort": "is aborted", "budget": "has used up its budget"}[reason]
    return f"The redo waits, because the run {why}. To go on, post `{MENTION}{command}`."


def redo_covered(phase: str) -> str:
    return f"A newer `/redo {phase}` has already run `{phase}` again. Post yours again to run it once more."


def redo_dropped(by: str, phase: str, phases: Sequence[str]) -> str:
    return f"This run has no phase `{phase}`, so the redo from `{by}` was dropped. Its phases are {spans(phases)}."


def skip_dropped(phase: str) -> str:
    return f"This run has no ungated phase `{phase}`, so the skip was dropped."


def too_many_redos(limit: int) -> str:
    return f"{limit} redos are already pending. Post this again once they have run."


def cannot_skip(phase: str, why: str) -> str:
    return f"`{phase}` cannot be skipped: {why}."


def skipped_by(login: str, phase: str) -> str:
    return f"{login} skipped {phase}."


def nothing_to_resume(named: str | None) -> str:
    if named:
        return no_such_request(named, "escalation, timed-out question or stop")
    return "What you were shown has been lifted or replaced since. Look again."


def awaited(reason: str) -> str:
    """Completes "The run waits for", from an obstacle's reason or a request's kind."""
    return _AWAITED.get(reason, "a person")


def still_waiting(reason: str, command: str | None) -> str:
    if reason == "cancelled":
        return RUN_CANCELLED
    if command is None:
        return "The run is still sleeping, and wakes by itself."
    return f"The run still waits for {awaited(reason)}. To go on, post `{MENTION}{command}`."


def no_such_request(named: str, what: str, current: str | None = None) -> str:
    advice = f"The open one takes `{MENTION}{current}`." if current else f"`{MENTION}/status` shows what is."
    return f"`{named}` is not an open {what} here. {advice}"


def written_before(command: str) -> str:
    return f"That was written before the open request was posted. Read it, then comment `{MENTION}{command}`."


def quotes_another(quoted: Sequence[str], verb: str, id_: str) -> str:
    return (
        f"That quotes {spans(quoted)}, but it is `{id_}` that waits now. "
        f"Read it, then give its id: `{MENTION}/{verb} {id_}`."
    )


def not_yours(id_: str, logins: Iterable[str]) -> str:
    return f"`{id_}` is for {people(logins)}."


def wrong_surface(request: str, surfaces: Iterable[str]) -> str:
    return f"{request} can only be decided from {' or '.join(SURFACES[surface] for surface in surfaces)}."


def which_question(commands: Sequence[str]) -> str:
    return f"Several questions are open, so name one: {spans(MENTION + command for command in commands)}."


def wrong_answer(why: str, id_: str, example: str) -> str:
    command = inline(f"/answer {id_} {example}", 4000).replace("/", f"{MENTION}/", 1)
    return f"{why} The question is still open. For example: {command}"


def answer_too_late(id_: str) -> str:
    return f"The deadline of `{id_}` had passed. To tell the agent anyway, use `{MENTION}/steer + <text>`."


def question_closed(question: Question) -> str:
    answer = question.answer
    if answer and answer.said:
        return f"`{answer.said.by}` already answered `{question.id}`, from {SURFACES[answer.surface or 'github']}."
    if answer:
        return f"Nobody answered `{question.id}` by its deadline, so the agent's default was used."
    if question.state == "timed_out":
        return f"`{question.id}` timed out. To go on and tell the agent, use `{MENTION}/resume <note>`."
    return f"`{question.id}` was abandoned when its step was stopped."


def already_decided(decided: Decided) -> str:
    if decided.rejected:
        return f"{people(decided.by)} already rejected `{decided.id}`."
    way_back = f"`{MENTION}/redo {decided.phase} <note>`" if decided.kind == "gate" else f"`{MENTION}/pause`"
    return f"{people(decided.by)} already approved `{decided.id}`. If you disagree, use {way_back}."


def action_settled(action: ActionApproval) -> str:
    if action.said is None:
        why = "nobody decided within a day" if action.expired else "its step ended or was stopped"
        return f"`{action.id}` was abandoned, because {why}."
    way_back = f" To stop the agent, use `{MENTION}/abort`." if action.state == "approved" else ""
    return f"`{action.said.by}` already {action.state} `{action.id}`.{way_back}"


def which_approval(verb: str, ids: Sequence[str]) -> str:
    return f"Name what you mean by its id: {' or '.join(f'`{MENTION}/{verb} {id_}`' for id_ in ids)}."


def another_action_was_just_settled(id_: str) -> str:
    return (
        "Another action was settled less than a minute before, so you may have meant that one. "
        f"To allow the one that now waits, read it and post `{MENTION}/approve {id_}`."
    )


def already_voted(id_: str) -> str:
    return f"You have already approved `{id_}`. It needs someone else too."


def more_votes_needed(id_: str, missing: int) -> str:
    return f"Counted. `{id_}` needs {missing} more {'person' if missing == 1 else 'people'}."


def reject_needs_a_note(id_: str) -> str:
    return f"Say what is wrong. For example: `{MENTION}/reject {id_} the migration drops a column`."


def dismiss_which(ids: Sequence[str]) -> str:
    return (
        f"Name what you reviewed: {spans(f'{MENTION}/dismiss {id_}' for id_ in ids)}."
        if ids
        else "Nothing is flagged or skipped."
    )


def review_verdict(login: str, verbs: Iterable[str], accepted: bool) -> str:
    given = spans(f"/{verb}" for verb in dict.fromkeys(verbs))
    return f"{'Accepted' if accepted else 'Refused'} {given} from the review by `{login}`."


def review_taken(login: str, phase: str, comments: int) -> str:
    also = {0: "", 1: " and its comment"}.get(comments, f" and its {comments} comments")
    return f"`{login}` requested changes, so `{phase}` runs again with the review{also}."


def review_addressed(logins: Iterable[str], commit: str, *, changed: bool) -> str:
    if changed:
        return f"The agent has addressed the review by {people(logins)} in {commit}."
    return f"The agent has read the review by {people(logins)}, and changed nothing: the branch is still at {commit}."


def start_with_a_label(labels: Iterable[str]) -> str:
    named = " or ".join(inline(label) for label in sorted(labels))
    if not named:
        return "Runs cannot be started from here, because the server's settings give this repository no `start_labels`."
    return f"This repository has several start labels, so add the one that you mean: {named}."


def edited_since_the_start(login: str) -> str:
    return (
        f"@{login} Someone else edited this issue after you asked for the run, so the run is cancelled before its "
        f"first step. Read the issue as it is now. If you still want it done, comment `{MENTION}/start`."
    )


def no_worker_came(login: str, *, lost_during: str | None = None) -> str:
    what = (
        f"The worker went silent during `{lost_during}`, and no other has taken over for a minute."
        if lost_during
        else "No worker has taken this run for a minute."
    )
    return f"@{login} {what} It goes on as soon as one does. {CHECK_THE_WORKER}"


def keeps_going_back(phase: str, target: str, limit: int) -> str:
    if limit == 0:
        return f"`{phase}` has not passed. Resuming sends the run back to `{target}`, with your note."
    times = "once" if limit == 1 else f"{limit} times in a row"
    return (
        f"`{phase}` has still not passed, after going back to `{target}` {times}. "
        "Resuming sends the run back again, with your note."
    )


def done_elsewhere(login: str, surface: str, readings: Sequence[Reading]) -> str:
    records, room = [], _RECORD_SHOWN // len(readings)
    for reading in readings:
        record = f"`{login}` gave `/{reading.name}` from {SURFACES[surface]}"
        words = reading.note if reading.scope == "repository" else arguments(reading).removeprefix(": ")
        text = "\n\n".join(filter(None, (reading.prose, words)))
        shortened = f" (the first {room:,} characters)" if len(text) > room else ""
        records.append(f"{record}{shortened}:\n\n{block(text[:room])}" if text else f"{record}.")
    return "\n\n".join(records)


def answer_in_words(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case str():
            return value
        case list() if all(isinstance(each, str) for each in value):
            return ", ".join(value) or "none"
    return json.dumps(value, ensure_ascii=False)


def lines_left_out(count: int) -> str:
    return "The last line is cut" if count == 1 else f"The last {count:,} lines are left out"


def held_up(phase: str | None) -> str:
    return f"the {phase} phase" if phase else "the end of the run"


def runner_silent(runner: str, phase: str) -> str:
    return (
        f"The runner {runner} went silent during {phase}. Check its machine. "
        "Any runner that you start takes the step over."
    )


def keeps_losing_runners(step: Step) -> str:
    return f"{step.phase} has lost its runner {step.runners_lost} times. Check the workflow's log and its timeout."


def items_waiting(count: int) -> str:
    return (
        "Nothing is waiting" if count == 0 else f"{count} {'item is' if count == 1 else 'items are'} waiting"
    )


def queue_summary(count: int, now: float) -> str:
    return f"{items_waiting(count)} as of {clock(now)}."
