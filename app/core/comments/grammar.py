"""Splitting what was typed after a verb into its parts. Forms and buttons give the parts, and never come here."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from app.core.comments.scope import split_scope
from app.core.comments.verbs import STOPS
from app.core.model.inputs import Reading
from app.core.model.pipeline import Declaration
from app.core.text.tokens import INVISIBLE, bare, closest, is_placeholder, take_id, trimmed

_COURTESY = re.compile(
    r"(?<![\w-])(?:thanks|thank\s+you|lgtm|looks\s+good(?:\s+to\s+me)?)(?![\w-])"
    r"|[👍👌🙏✅✔☑🚀🎉💯❤][\ufe0f\U0001f3fb-\U0001f3ff]?|(?<!\S)\+1\b"
    r"|:(?:\+1|thumbsup|ok_hand|pray|white_check_mark|heavy_check_mark|rocket|shipit|tada|100|heart):",
    re.IGNORECASE,
)
# Not a colon of ":(" or of an emoji's name.
_COLON = re.compile(r":[\w+-]{1,40}:|(?P<colon>：|:(?=\s|\Z)|(?<!\s):(?=[\w`\"'“]))")
_BETWEEN = re.compile(rf"(?:[\s,;!，、。！{INVISIBLE}]|(?<!\w)[-–—]|[-–—](?!\w))+")
_DOUBT = re.compile(r"[?？¿…]|\.\.|(?<!\S)!\w|:-?\(")
_BEFORE_NOTE = re.compile(r"[^\S\n]*+(?:[.;!。]++(?=\s|\Z)|[,:，：、—]|[-–]{1,2}(?=\s))?")

_MARKS = rf"`'\"‘’‚“”„«»‹›「」*()\[\]{INVISIBLE}"
_NAME = r"[^\s,:;，：、；`'\"‘’“”«»「」*)\]]{1,200}"
_FIRST_PHASE = re.compile(rf"(?:- )?[\s{_MARKS}]*+(?P<name>{_NAME})[{_MARKS}]*+")
_NEXT_PHASE = re.compile(
    r"(?:(?P<line> *+,?\n *+(?:[-*] )?)|[^\S\n]*+(?P<comma>[,，、;])?[^\S\n]*+(?P<also>(?:and|[&+/|]) )?)"
    rf"[{_MARKS}]*+(?P<name>{_NAME})[{_MARKS}]*+",
    re.IGNORECASE,
)
_ENDS_LINE = re.compile(r"[ ,.!]*+(?:\n|\Z)")
_ENDS_ITEM = re.compile(r"[^\S\n]*+(?:[,:;，：、—\n]|[-–&+/|] |and |\Z)|(?<=[.!])", re.IGNORECASE)
_ENDS_LIST = re.compile(
    r"[^\S\n]*+(?:[,:;，：、—(]|[-–] |(?:please|thanks|again|too|because|since|for now|this time)\b)|(?<=[.!])",
    re.IGNORECASE,
)
_FILLER = re.compile("please|thanks|too", re.IGNORECASE)
_MOST_PHASES = 100
_LONGEST_LINE = 300


def with_parts(reading: Reading, declaration: Declaration, gates: Collection[str]) -> Reading:
    """The reading with its text shared out, or marked as a miss if the text is unclear."""
    if reading.miss or not reading.text:
        return reading
    match reading.verb:
        case "approve" | "cancel":
            parts = _strict(reading, declaration)
        case "reject":
            parts = _rejection(reading, declaration, gates)
        case "redo" | "skip":
            parts = _phases(reading, declaration)
        case "answer":
            # Only the question knows where its value ends.
            request, rest = _request(reading)
            return replace(reading, request=request, text=rest)
        case "pause" | "abort" | "resume":
            parts = _scoped(reading)
        case "dismiss":
            request, rest = _request(reading)
            parts = replace(reading, request=request, note=rest)
        case "steer" if reading.text[:1] == "+" and not reading.text[1:2].strip():
            # "+1 on postgres" is guidance; only a plus that stands alone adds.
            parts = replace(reading, adds=True, note=reading.text[1:].strip())
        case _:
            parts = replace(reading, note=reading.text)
    if is_placeholder(parts.note) and not parts.miss:
        parts = replace(parts, note="", miss=None if reading.verb in STOPS else "placeholder")
    return replace(parts, text="")


def _request(reading: Reading) -> tuple[str | None, str]:
    """A chat may know the request already, from the message that was replied to."""
    named, rest = take_id(reading.text, reading.verb)
    return (named, rest) if named and reading.request in (None, named) else (reading.request, reading.text)


def _scoped(reading: Reading) -> Reading:
    scope, note = split_scope(reading.text)
    if reading.verb == "abort":
        # Nothing aborts a repository, and "all the tests fail" is an ordinary reason.
        is_all = scope == "repository"
        return replace(reading, scope="unclear" if is_all else None, note=reading.text if is_all else note)
    if reading.verb == "resume" and scope is None:
        request, note = _request(replace(reading, text=note))
        return replace(reading, request=request, note=note)
    # A stop acts all the same, on its own issue.
    is_miss = reading.verb == "resume" and scope == "unclear"
    return replace(reading, scope=scope, note=note, miss="all_or_note" if is_miss else None)


def _note(rest: str) -> str:
    return trimmed(_BEFORE_NOTE.sub("", rest, count=1))


def _strict(reading: Reading, declaration: Declaration) -> Reading:
    """The line may hold an id, a phase and courtesies. Any other word might be a "not"."""
    line, _, below = reading.text.partition("\n")
    colon = next((found for found in _COLON.finditer(line) if found["colon"]), None)
    head, after = (line[: colon.start()], line[colon.end() :]) if colon else (line, "")
    request, phases = reading.request, list[str]()
    clear = len(head) <= _LONGEST_LINE and not _DOUBT.search(head)
    for word in filter(bare, _BETWEEN.split(_COURTESY.sub(" ", head)) if clear else ()):
        named, phase = take_id(word, reading.verb)[0], declaration.find(bare(word))
        if phase and not phases:
            phases.append(phase)
        elif named and request in (None, named):
            request = named
        else:
            clear = False
    if not clear:
        named, rest = _request(replace(reading, text=_note(reading.text)))
        return replace(reading, request=named, note=rest, miss="extra_words")
    note = trimmed(f"{after}\n{below}")
    if not request and (alone := take_id(note, reading.verb))[0] and not alone[1]:
        request, note = alone
    return replace(reading, request=request, phases=tuple(phases), note=note)


def _rejection(reading: Reading, declaration: Declaration, gates: Collection[str]) -> Reading:
    request, note = _request(replace(reading, text=_note(reading.text)))
    set_apart = reading.text.lstrip(" ").startswith((":", "：", "\n"))
    first = None if request or set_apart else _FIRST_PHASE.match(note)
    phase = first and declaration.find(bare(first["name"]))
    if not first or not phase or phase not in gates:
        return replace(reading, request=request, note=note)
    # In "/reject plan misses the cache", the name is also the note's first word.
    rest = note[first.end() :]
    stands_alone = _ENDS_ITEM.match(note, first.end()) and not rest.lstrip().startswith("and ")
    return replace(
        reading, phases=(phase,), note=_note(rest) if stands_alone or is_placeholder(rest) else note
    )


def _phases(reading: Reading, declaration: Declaration) -> Reading:
    text = reading.text
    if not (first := _FIRST_PHASE.match(text)):
        return reading
    name, end = bare(first["name"]), first.end()
    if not declaration.find(name) and declaration.find(before_dash := name.partition("—")[0]):
        name, end = before_dash, first.start("name") + len(before_dash)
    names, after_first, unclear = [name], end, False
    while len(names) < _MOST_PHASES and not unclear and (found := _NEXT_PHASE.match(text, end)):
        if text[end - 1] in ".!" or not _is_listed(found, declaration):
            break
        names.append(bare(found["name"]))
        end = found.end()
        ends = _ENDS_ITEM.match(text, end) or (found["also"] and _ENDS_LIST.match(text, end))
        unclear = not (ends or _more_follow(text, end, declaration))
    if reading.verb == "skip":
        return replace(
            reading, phases=tuple(names), note=_note(text[end:]), miss="phase_or_note" if unclear else None
        )
    known = [phase for phase in map(declaration.find, names) if phase]
    if len(known) == len(names) and (_ENDS_LINE.match(text, end) or _ENDS_LIST.match(text, end)):
        # Going back to the earliest runs the others again too.
        name, after_first = min(known, key=declaration.names.index), end
    return replace(reading, phases=(name,), note=_note(text[after_first:]))


def _more_follow(text: str, end: int, declaration: Declaration) -> bool:
    found = _NEXT_PHASE.match(text, end)
    return found is not None and declaration.find(bare(found["name"])) is not None


def _is_listed(found: re.Match[str], declaration: Declaration) -> bool:
    """Whether the word is meant as a phase, rightly spelled or not, as opposed to opening the note."""
    name, text = bare(found["name"]), found.string
    ends_line = bool(_ENDS_LINE.match(text, found.end()))
    if declaration.find(name):
        return ends_line or not found["line"]
    if (
        not name[:1].isalnum()
        or found["line"]
        or _FILLER.fullmatch(name)
        or not _ENDS_ITEM.match(text, found.end())
    ):
        return False
    return bool(found["also"] or (found["comma"] and ends_line) or closest(name, declaration.names))
