"""From a typed message to directives that name their issue and, where there is one, their request."""

import re
import time
from collections.abc import Sequence

from msgspec.structs import replace

from app.core import VERBS, is_for_all, is_stop, messages, read_comment, split
from app.core.model.inputs import Reading
from app.core.present import Card, own_obstacle, standing
from app.core.text.tokens import take_id
from app.github.permissions import Admission
from app.notify.owed import View, name_of
from app.notify.telegram import words
from app.notify.telegram.entities import as_markdown
from app.notify.telegram.prompts import Say, prompt, title
from app.notify.telegram.session import Answered, ChatSession
from app.notify.telegram.updates import Message
from app.store.chats import Memo
from app.store.snapshots import Snapshot

_PROMPTS_SHOWN = 10
_RUNS_SHOWN = 30
_COMMAND = re.compile(r"[\s\u200b\ufeff]*(/\w+)(?:@\w+)?(.*)", re.DOTALL)
# A command at the start of a line, with the bot's name and the issue that may follow it.
_ADDRESS = re.compile(
    r"^(?P<command>[^\S\n]*[\u200b\ufeff]*/\w+)(?:@\w+)?"
    r"(?:\s+[`\"'“‘]?(?:https?://[^/\s]+/)?(?P<repository>[\w-]+/[\w.-]+)(?:#|/issues/|/pull/)(?P<number>[0-9]{1,10})"
    r"(?:[/#?]\S+)?[`\"'”’]?(?![\w-]))?|^(?P<fence>`{3,})\n(?s:.*?)\n(?P=fence)$",
    re.MULTILINE,
)
# `/pause all acme/api`, with `all` on either side of a repository or of one of its issues.
_ALL = re.compile(
    r"^(?P<command>[^\S\n]*/(?:pause|resume))(?:@\w+)?[^\S\n]+(?P<before>all[^\S\n]+(?:in |on )?)?"
    r"[`\"'“‘]?(?:https?://[^/\s]+/)?(?P<repository>[\w-]+/[\w.-]*[\w-])"
    r"(?P<issue>(?:#|/issues/|/pull/)[0-9]{1,10})?/?[`\"'”’]?(?![\w/#-])(?(before)|[^\S\n]+all\b)"
    r"|^(?P<fence>`{3,})\n(?s:.*?)\n(?P=fence)$",
    re.MULTILINE | re.IGNORECASE,
)
# These clear a request.
_CLEARS = ("answer", "approve", "reject", "resume")
_PAUSES = {"pause": Reading(verb="pause"), "pause all": Reading(verb="pause", scope="repository")}

# What a message names, with the directives that name it. A whole repository has no number.
_Addressed = dict[tuple[str, int | None], set[str]]


def split_command(text: str) -> tuple[str, str]:
    """The command in lower case without the bot's name, and the rest as typed."""
    found = _COMMAND.fullmatch(text)
    return (found[1].lower(), found[2]) if found else ("", text)


async def typed(session: ChatSession, message: Message) -> list[Say]:
    answered = message.reply_to_message.message_id if message.reply_to_message else None
    memo = session.chats.memo(session.link.chat, answered) if answered else None
    command, rest = split_command(message.text)
    if command == "/queue":
        return await _queue(session)
    text, repositories = _without_repositories(markdown := as_markdown(message))
    text, issues = _without_addresses(text)
    # In a chat every line is for us, whoever it mentions.
    readings = [replace(each, mention=None) for each in read_comment(text, VERBS) if each.miss != "mention"]
    if memo and memo.verb and all(map(_may_be_a_reply, readings)):
        # "/usr/bin" is an answer, but a lone word after a slash is a guess at a command.
        if command and not rest[:1].strip():
            raise Answered(words.unknown_command(command, memo.verb))
        part = "text" if memo.verb == "answer" else "note"
        reply = replace(Reading(verb=memo.verb, request=memo.text), **{part: markdown.strip()})
        return [session.act(await session.open(memo.issue), [reply], (memo.text,))]
    if command and message.opens_with_a_quotation and all(each.miss for each in readings):
        raise Answered(words.QUOTED)
    verbs = {each.verb for each in readings}
    if not readings or (verbs == {""} and not memo):
        raise Answered(words.NOT_UNDERSTOOD)
    if verbs == {"help"}:
        return [Say(words.help_())]
    if verbs == {"status"} and not issues and not memo:
        return await _runs(session)
    addressed: _Addressed = {(name, None): its for name, its in repositories.items()}
    addressed.update(issues.items())
    # Anything else would act on an issue that the person never chose.
    lacks_an_issue = not issues and not all(map(is_for_all, readings))
    if (
        len(issues) > 1
        or len({name for name, _ in addressed}) > 1
        or (lacks_an_issue and any("pause all" in its for its in repositories.values()))
    ):
        return await _only_the_pauses(session, readings, addressed)
    if not issues and (repositories or (not memo and all(map(is_for_all, readings)))):
        snapshot: Snapshot | None = _in_the_repository(session, readings, set(repositories))
    else:
        snapshot = await _meant(session, readings, issues, memo)
    if snapshot and all(each.verb == "resume" and is_for_all(each) for each in readings):
        snapshot = _listing_the_pause(session, snapshot)
    admission = await session.admit(snapshot, next(filter(is_stop, readings), readings[0]).verb or "status")
    return _direct(session, admission, readings, message, None if issues else memo)


def _without_repositories(text: str) -> tuple[str, dict[str, set[str]]]:
    """The text with `all` where a comment would have it, and the directives that named a repository but no issue."""
    repositories: dict[str, set[str]] = {}

    def take(found: re.Match[str]) -> str:
        if not found["command"]:
            return found[0]
        if found["issue"]:
            return f"{found['command']} {found['repository']}{found['issue']} all"
        name = _name_in_line(found["command"], f"all{text[found.end() :]}")
        # With more words after `all`, it would be a stop of one issue, and none is named.
        repositories.setdefault(found["repository"].lower(), set()).update({name} - {"pause"})
        return f"{found['command']} all"

    return _ALL.sub(take, text), repositories


def _in_the_repository(session: ChatSession, readings: Sequence[Reading], named: set[str]) -> Snapshot:
    """An issue of the repository that was named, or of the only one that can be meant."""
    verb = next((each.verb for each in readings if each.verb in ("pause", "resume")), "pause")
    if not all(map(is_for_all, readings)):
        raise Answered(words.all_stands_alone(verb, min(named)))
    if not named:
        known = session.unchecked("unfinished" if verb == "pause" else "queue")
        meant = (each for each in known if verb == "pause" or each.pause.marks.standing)
        named = {each.repository.name for each in meant if session.is_listed(each)}
        if len(named) != 1:
            raise Answered(words.name_the_repository(verb))
    return _latest(session, min(named), verb)


def _latest(session: ChatSession, repository: str, verb: str) -> Snapshot:
    found = session.latest_in(repository)
    if found is None or not session.is_listed(found):
        raise Answered(words.no_run_in(verb))
    return found


def _listing_the_pause(session: ChatSession, snapshot: Snapshot) -> Snapshot:
    """The chat was shown the pause, if at all, under the issue that lists it."""
    marks = snapshot.pause.marks
    listed = marks.standing and marks.listed_on
    return (session.steering.find(snapshot.key._replace(number=listed)) if listed else None) or snapshot


def _without_addresses(text: str) -> tuple[str, dict[tuple[str, int], set[str]]]:
    """The text as a comment would have it, and the directives that named each issue."""
    issues: dict[tuple[str, int], set[str]] = {}

    def take(found: re.Match[str]) -> str:
        if not found["command"]:
            return found[0]
        if found["repository"]:
            name = _name_in_line(found["command"], text[found.end() :])
            issues.setdefault((found["repository"].lower(), int(found["number"])), set()).add(name)
        return found["command"]

    return _ADDRESS.sub(take, text), issues


def _may_be_a_reply(reading: Reading) -> bool:
    """To a prompt, "use the route /status" is an answer, and "wrong branch! /abort" is none."""
    in_a_sentence = reading.miss in ("line_end", "new_sentence") and reading.verb not in ("pause", "abort")
    return in_a_sentence or reading.miss == "bare"


async def _only_the_pauses(
    session: ChatSession, readings: Sequence[Reading], addressed: _Addressed
) -> list[Say]:
    """All or none cannot be promised across issues, and a pause does not wait for the rest to be sent again."""
    acting = {_name(each) for each in readings if is_stop(each)} & _PAUSES.keys()
    names = {repository for repository, _ in addressed}
    if (
        "pause all" in acting
        and len(names) == 1
        and not any("pause all" in each for each in addressed.values())
    ):
        addressed = {**addressed, (names.pop(), None): {"pause all"}}
    wanted = [(address, verbs & acting) for address, verbs in addressed.items() if verbs & acting]
    said: list[Say] = []
    done = 0
    for (repository, number), verbs in wanted[:_PROMPTS_SHOWN]:
        try:
            found = (
                session.steering.find_steered(repository, number)
                if number
                else _latest(session, repository, "pause")
            )
            pauses = [_PAUSES[verb] for verb in sorted(verbs)]
            # A repository's pause may go on record on an issue that is named too.
            said.append(session.act(await session.admit(found, "pause"), pauses, part=len(said)))
        except Answered as refusal:
            said.append(Say(str(refusal)))
        done += len(verbs)
    has_words = any(each.prose or each.text.lower() not in ("", "all") for each in readings)
    return said if done == len(readings) and not has_words else [*said, Say(words.ONE_AT_A_TIME)]


def _name(reading: Reading) -> str:
    return f"{reading.verb} all" if is_for_all(reading) else reading.verb


def _name_in_line(command: str, rest: str) -> str:
    """For a command whose address has been taken out."""
    verb, line = command.rpartition("/")[2].lower(), rest.partition("\n")[0]
    return _name(Reading(verb=verb, text=line.strip()))


async def _meant(
    session: ChatSession,
    readings: Sequence[Reading],
    issues: dict[tuple[str, int], set[str]],
    memo: Memo | None,
) -> Snapshot | None:
    steering = session.steering
    for repository, number in issues:
        return steering.find_steered(repository, number)
    naming = (each for each in readings if each.verb in (*_CLEARS, "dismiss") and _id_in(each))
    named = next(naming, None)
    id_ = _id_in(named) if named else None
    if named and id_ and named.verb == "answer":
        return steering.find_asker(id_)
    if memo:
        return steering.find(memo.issue)
    if id_:
        found, _ = await session.visible(
            [each for each in session.unchecked("queue") if session.view(each).item(id_)]
        )
        if len(found) == 1:
            return found[0]
        if not found:
            raise Answered(words.NO_SUCH_REQUEST)
    raise Answered(words.name_the_issue(next(each.verb for each in readings if each.verb)))


def _id_in(reading: Reading) -> str | None:
    return take_id(reading.text.lstrip(":,"), reading.verb)[0]


def _direct(
    session: ChatSession, admission: Admission, typed: Sequence[Reading], message: Message, memo: Memo | None
) -> list[Say]:
    view = session.view(admission.snapshot)
    readings = [split(each, view.state, view.context) for each in typed]
    fails = any(each.miss for each in readings)
    displayed: tuple[str, ...] = ()
    held: list[Say] = []
    confirms = next(
        (each.verb for each in readings if not each.miss and _needs_confirming(each, view, fails)), None
    )
    for index, reading in enumerate(readings):
        if fails or reading.verb not in _CLEARS or reading.request or reading.verb == confirms:
            continue
        if memo and memo.verb == reading.verb:
            readings[index] = replace(reading, request=memo.text)
            continue
        is_all = reading.scope == "repository"
        takers = [
            each for each in view.items if each.takes(reading.verb) and each.stops_the_repository == is_all
        ]
        if reading.verb == "resume" and not takers and (is_all or view.state.repository_pause):
            # The core says what holds the run, and what lifts that.
            continue
        shown = _shown_before(session, view, takers, message)
        if reading.verb == "resume" and shown:
            displayed += tuple(shown)
        elif len(shown) == 1:
            readings[index] = replace(reading, request=shown[0])
        else:
            held = _look_first(session, view, reading.verb, takers)
    if held:
        readings = list(filter(is_stop, readings))
        confirms = "abort" if confirms == "abort" else None
    if confirms:
        # A pause never waits for a tap.
        pauses = [each for each in readings if is_stop(each) and each.verb == "pause"]
        paused = [session.act(admission, pauses)] if pauses else []
        others = [each for each in readings if each not in pauses]
        return [*paused, session.ask_to_confirm(admission, confirms, others), *held]
    # An id shows what its author had seen, however long the message waited.
    written_at = None if all(each.verb in _CLEARS for each in readings) else message.date
    return [session.act(admission, readings, displayed, written_at=written_at), *held] if readings else held


def _needs_confirming(reading: Reading, view: View, fails: bool) -> bool:
    reopens = (
        reading.name == "resume" and not reading.request and standing(view.state, view.context) == "closed"
    )
    return reading.verb == "abort" or (not fails and (reading.verb == "cancel" or reopens))


def _shown_before(session: ChatSession, view: View, items: list[Card], message: Message) -> list[str]:
    """A chat numbers its messages, so "shown before this was written" needs no clock, however long it waited."""
    sent = session.notices_sent(view.context.key)
    return [
        item.id
        for item in items
        if name_of(item) in sent and any(id_ < message.message_id for id_ in sent[name_of(item)].messages)
    ]


def _look_first(session: ChatSession, view: View, verb: str, items: list[Card]) -> list[Say]:
    opening = words.LOOK_FIRST
    if not items:
        items = [item for item in view.items if item.actions and item.blocks != "nothing"]
        opening = f"{title(view, session.settings)}: nothing waits for <code>/{verb}</code>."
    return [Say(opening), *(prompt(view, item, session.settings) for item in items[:_PROMPTS_SHOWN])]


async def _queue(session: ChatSession) -> list[Say]:
    now, login = time.time(), session.link.login
    views = [(snapshot, session.view(snapshot)) for snapshot in session.unchecked("queue")]
    own = [(each, view, item) for each, view in views for item in view.items if item.waits_on(login)]
    own.sort(key=lambda entry: entry[2].urgency.rank(now))
    visible, is_all = await session.visible([snapshot for snapshot, _, _ in own])
    seen = {snapshot.key for snapshot in visible}
    found = [(view, item) for snapshot, view, item in own if snapshot.key in seen]
    summary = ("" if is_all else "At least ") + messages.queue_summary(len(found), now)
    if len(found) > _PROMPTS_SHOWN:
        summary += f" These are the {_PROMPTS_SHOWN} most urgent."
    return [Say(summary), *(prompt(view, item, session.settings) for view, item in found[:_PROMPTS_SHOWN])]


async def _runs(session: ChatSession) -> list[Say]:
    snapshots, is_all = await session.visible(session.unchecked("unfinished")[::-1])
    lines = []
    for snapshot in snapshots[:_RUNS_SHOWN]:
        view = session.view(snapshot)
        run, word = view.state.run, standing(view.state, view.context)
        obstacle = own_obstacle(view.state, view.context) if word == "waiting" else None
        shown = f"waits for {messages.awaited(obstacle.reason)}" if obstacle else word.replace("_", " ")
        if word == "paused" and (pause := view.state.repository_pause):
            shown = f"paused with its whole repository by {pause.by}, until <code>/resume all</code>"
        lines.append(
            f"{title(view, session.settings)} {run.phase if run and run.phase else 'not begun'}: {shown}"
        )
    if len(snapshots) > _RUNS_SHOWN:
        lines.append(f"There are {'' if is_all else 'at least '}{len(snapshots) - _RUNS_SHOWN} older runs.")
    return [Say("\n".join(lines) or words.NO_RUNS)]
