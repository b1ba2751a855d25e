"""The directives of one comment act in order, all or none, except that a stop always acts."""

from collections.abc import Sequence

from msgspec.structs import replace

from app.core import messages
from app.core.comments.grammar import with_parts
from app.core.comments.parse import NEED_TEXT, read_comment
from app.core.directives import access
from app.core.directives.hints import MAY_BE_TEXT, hint
from app.core.directives.registry import DECLARED
from app.core.model.change import Change, Context, Verdict, accepted, confused, refused
from app.core.model.effects import Announce
from app.core.model.inputs import Directive, Reading
from app.core.model.state import IssueState, decode, encode
from app.core.requests import approvals
from app.core.runs.status import gates_of

_HELD_BACK = Verdict("-1")
_DECISIONS = ("approve", "reject")
_MOST_REASONS = 5
_LONGEST_LINE = 600


def split(reading: Reading, state: IssueState, context: Context) -> Reading:
    gates = gates_of(state.run, context) if state.run and reading.verb == "reject" else ()
    return with_parts(reading, state.declaration, gates)


def one_by_one(change: Change, given: Directive, readings: Sequence[Reading]) -> list[Directive]:
    """Each with its parts, and with a position of its own."""
    directives, guided = [], False
    for line, typed in enumerate(readings):
        reading = split(typed, change.state, change.context)
        if reading.verb == "steer" and not reading.miss:
            # Nobody writes guidance only to replace it on the next line.
            reading, guided = replace(reading, adds=reading.adds or guided), True
        directives.append(
            replace(given, reading=reading, later=(), position=given.position._replace(line=line))
        )
    return directives


def is_stop(reading: Reading) -> bool:
    return not reading.miss and DECLARED[reading.verb].only_stops


def bare_stop(stop: Reading) -> Reading:
    """Without its words."""
    return Reading(verb=stop.verb, scope=stop.scope)


def judge(change: Change, directives: Sequence[Directive]) -> list[Verdict] | None:
    """A verdict for each, or None if the comment cannot be decided yet."""
    if len(directives) == 1:
        verdict = _obey(change, directives[0])
        if verdict and directives[0].reading.miss:
            return [confused(f"Nothing changed. {verdict.reply}")]
        return [_with_remark(change, verdict)] if verdict else None
    trial = Change(decode(encode(change.state)), change.context)
    trial.marks = change.marks
    tried = [
        _contradiction(each, directives, trial.state) or _try(trial, change, each) for each in directives
    ]
    pairs = list(zip(directives, tried, strict=True))
    fails = any(verdict and verdict.fails for verdict in tried)
    if any(verdict is None and (not fails or is_stop(each.reading)) for each, verdict in pairs):
        stop_meanwhile(change, directives)
        return None
    verdicts = [
        (_obey(change, each) if not fails or is_stop(each.reading) else _failure(verdict)) or _HELD_BACK
        for each, verdict in pairs
    ]
    return [_with_remark(change, verdict) for verdict in verdicts]


def stop_meanwhile(change: Change, directives: Sequence[Directive]) -> None:
    """A stop does not wait with its comment. Its words do, or they would be given at each retry."""
    for each in directives:
        if is_stop(each.reading):
            _obey(change, replace(each, reading=bare_stop(each.reading), diff=None))


def _with_remark(change: Change, verdict: Verdict) -> Verdict:
    if verdict.afterwards is None:
        return verdict
    return accepted(" ".join(filter(None, (verdict.reply, verdict.afterwards(change)))) or None)


def _failure(verdict: Verdict | None) -> Verdict | None:
    return verdict if verdict and verdict.fails else None


def _try(trial: Change, change: Change, given: Directive) -> Verdict | None:
    # A near miss changes nothing, and its hint must fit the run as it stays.
    verdict = _obey(change if given.reading.miss else trial, given)
    if verdict is None and any(isinstance(effect, Announce) for effect in trial.effects):
        # It waits for the posting of a request that only this very comment would open.
        return refused(messages.NOT_YET_ASKED)
    return verdict


def _obey(change: Change, given: Directive) -> Verdict | None:
    if given.reading.miss:
        return confused(hint(given.reading, change.state))
    if refusal := access.refusal(given, change.context):
        return refusal
    if not given.private and given.author.can_write is None:
        return None
    change.state.newest = max(change.state.newest, given.position)
    verdict = _apply_rule(change, given)
    if verdict and verdict.accepted and change.state.run and given.reading.verb not in ("status", "help"):
        change.state.run.loops.clear()
    approvals.keep_request_current(change)
    return verdict


def _apply_rule(change: Change, given: Directive) -> Verdict | None:
    reading, rule = given.reading, DECLARED[given.reading.verb].rule
    if access.standing(given.author, change.context) != "doubted":
        return rule(change, given)
    # Words reach the agent's prompt, so a stop that GitHub did not vouch for carries none.
    verdict = rule(change, replace(given, reading=bare_stop(reading), diff=None))
    if verdict and verdict.accepted and (reading.note or reading.prose):
        left_out = messages.note_left_out(access.doubts(change.context))
        return verdict._replace(reply=" ".join(filter(None, (verdict.reply, left_out))))
    return verdict


def _contradiction(given: Directive, directives: Sequence[Directive], state: IssueState) -> Verdict | None:
    one = given.reading
    for other in (each.reading for each in directives if each is not given):
        # Both choices pasted from our request contradict each other, whether or not the note was filled in.
        if not {one.miss, other.miss} <= {None, "placeholder"}:
            continue
        same_request = one.request == other.request or None in (one.request, other.request)
        phases = [set(map(state.declaration.find, each.phases)) - {None} for each in (one, other)]
        if (
            (one.verb == "resume" and (is_stop(other) or other.verb == "cancel"))
            or (one.verb in _DECISIONS and other.verb in _DECISIONS and same_request)
            or ({one.verb, other.verb} == {"redo", "skip"} and phases[0] & phases[1])
        ):
            return confused(messages.contradiction(one.verb, other.verb))
    return None


def overall(directives: Sequence[Directive], verdicts: Sequence[Verdict]) -> Verdict:
    """The one reaction and one reply for several directives."""
    reasons = list(dict.fromkeys(verdict.reply for verdict in verdicts if verdict.reply))
    if all(verdict.accepted for verdict in verdicts):
        return Verdict("+1", "\n\n".join(reasons) or None)
    pairs = [(each.reading, verdict) for each, verdict in zip(directives, verdicts, strict=True)]
    done = [reading.name for reading, verdict in pairs if verdict.acted]
    undone = [reading.name for reading, _ in pairs if reading.verb and reading.name not in done]
    paragraphs, held_back = [messages.partly_done(done, undone), *reasons[:_MOST_REASONS]], []
    for reading in (reading for reading, verdict in pairs if verdict is _HELD_BACK):
        rest = _without_near_misses(reading)
        if reading.verb in NEED_TEXT and rest != reading and not (rest.text or rest.note):
            paragraphs.append(messages.as_words(rest, reading.text or reading.note))
        else:
            held_back.append(rest)
    if held_back:
        may_be_text = any(reading.miss in MAY_BE_TEXT for reading, _ in pairs)
        paragraphs.append(messages.held_back(held_back, may_be_text=may_be_text))
    not_understood = any(verdict.reaction == "confused" for verdict in verdicts)
    return Verdict("confused" if not_understood else "-1", "\n\n".join(paragraphs))


def _without_near_misses(reading: Reading) -> Reading:
    """A directive's text takes in the near misses after it. The reply repeats its first line, which must then work."""

    def missed(text: str) -> str | None:
        found = read_comment(text[:_LONGEST_LINE], frozenset(DECLARED))
        return next((each.verb for each in found if each.verb and each.miss not in (None, "bare")), None)

    line, _, below = (reading.text or reading.note).partition("\n")
    if verb := missed(f"/steer x {line}"):
        line = line[: max(0, line.lower().rfind(f"/{verb}"))].rstrip(" ,;")
    elif line.startswith(("/", "@")) and missed(line):
        line = ""
    words = f"{line}\n{below}".rstrip()
    return replace(reading, text=words) if reading.text else replace(reading, note=words)
