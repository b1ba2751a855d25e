"""Choosing among a question's options, by number or by text."""

import re
from functools import lru_cache

from pydantic import JsonValue

from app.core.text.escape import inline
from app.core.text.tokens import bare, folded, narrow, plain_dashes

MAX_OPTIONS = 50
MAX_OPTION_LENGTH = 500
# The name may follow, as it does when the option is copied from our list.
_POSITION = re.compile(r"(?:#|option |no\. ?)?([0-9]{1,4})(?:[.)] (.+))?")
# Agents mark their favourite this way, and nobody types it.
_RECOMMENDED = re.compile(r" ?[(\[]recommended[)\]]")
_SEPARATOR = re.compile(r"([,;\n，、]|(?<=\s)(?:and|&)(?=\s))", re.IGNORECASE)


class WrongAnswer(ValueError):
    """Its message is one sentence for the person, safe to post as Markdown."""


class AmbiguousAnswer(WrongAnswer):
    """It could mean two things, so it is never taken as words of the person's own."""


def check_options(options: tuple[str, ...]) -> None:
    if not options:
        raise ValueError('This question needs options: give "options" as a list of strings.')
    if len(options) > MAX_OPTIONS:
        raise ValueError(f"There are {len(options)} options: give at most {MAX_OPTIONS}.")
    numbers: dict[str, int] = {}
    for number, option in enumerate(options, 1):
        if len(option) > MAX_OPTION_LENGTH or not folded(option):
            raise ValueError(
                f"Option {number} is blank or too long: give it 1 to {MAX_OPTION_LENGTH} characters."
            )
        if (first := numbers.setdefault(folded(option), number)) != number:
            raise ValueError(f"Options {first} and {number} are the same but for case or spaces: remove one.")


def _meanings(options: tuple[str, ...], text: str) -> list[int]:
    """The indexes of the options that the text could stand for."""
    typed = folded(text)
    word = bare(typed)
    names = _names(options)
    found = {index for index, name in enumerate(names) if name == typed}
    found = found or {index for index, name in enumerate(names) if name == typed.strip("`\"'")}
    found = found or {index for index, name in enumerate(names) if word and bare(name) == word}
    if not found and (short := _short(typed)):
        found = {index for index, name in enumerate(_short_names(options)) if name == short}
    # Where options are numbers themselves, quotes mean the text and "option 2" the position.
    position = None if found and typed[0] in "`\"'" else _POSITION.fullmatch(narrow(word))
    if position and 0 <= (index := int(position[1]) - 1) < len(options):
        agrees = not position[2] or _short(typed.partition(" ")[2]) == _short_names(options)[index]
        found |= {index} if agrees else set()
    return sorted(found)


@lru_cache(maxsize=16)
def _names(options: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(folded, options))


def _short(name: str) -> str:
    return bare(plain_dashes(_RECOMMENDED.sub("", name)))


@lru_cache(maxsize=16)
def _short_names(options: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_short, _names(options)))


def opening_options(options: tuple[str, ...], text: str) -> list[str]:
    """The options whose names the text begins with."""
    typed = _short(folded(text))
    return [
        option
        for option, name in zip(options, _short_names(options), strict=True)
        if name and typed.startswith(name) and not typed[len(name) : len(name) + 1].isalnum()
    ]


def way_to_choose(options: tuple[str, ...], index: int) -> str:
    ways = (str(index + 1), f"option {index + 1}", f"#{index + 1}")
    return next((way for way in ways if _meanings(options, way) == [index]), f'"{options[index]}"')


def read_choice(options: tuple[str, ...], text: str) -> str:
    meanings = _meanings(options, text)
    if len(meanings) == 1:
        return options[meanings[0]]
    if meanings:
        ways = (f"{inline(way_to_choose(options, i))} for {inline(options[i], 40)}" for i in meanings[:3])
        raise AmbiguousAnswer(
            f"{inline(text, 40)} could mean more than one option: type {' or '.join(ways)}."
        )
    raise WrongAnswer(
        f"{inline(text, 40)} is not an option: give its text or its number, 1 to {len(options)}."
    )


def read_multi(options: tuple[str, ...], text: str) -> JsonValue:
    pieces = _SEPARATOR.split(re.sub(r"(?m)^[-*] ", "", text))
    if len(pieces) > 8 * MAX_OPTIONS:
        raise WrongAnswer("The answer lists too many options: name each one once.")
    widest = max(len(_SEPARATOR.split(option)) for option in options)
    chosen: set[str] = set()
    start = 0
    while start < len(pieces):
        # An option may itself hold a comma or an "and", so the longest run that names one is tried first.
        ends = range(min(start + widest, len(pieces)), start + 1, -2)
        end = next((end for end in ends if _is_named(options, "".join(pieces[start:end]))), start + 1)
        item = "".join(pieces[start:end]).strip()
        parts = [piece for piece in pieces[start:end:2] if piece.strip()]
        if len(parts) > 1 and item[0] not in "`\"'“‘" and all(_meanings(options, part) for part in parts):
            raise AmbiguousAnswer(f"{inline(item, 40)} could be one option or several: give their numbers.")
        spaced = re.fullmatch(r"[#0-9\s.]+", item) and not _meanings(options, item)
        chosen.update(
            read_choice(options, word) for word in (set(item.split()) if spaced else [item]) if word
        )
        start = end + 1
    if not chosen:
        raise WrongAnswer("The answer names no option: give one or more, with commas between them.")
    return [option for option in options if option in chosen]


def _is_named(options: tuple[str, ...], text: str) -> bool:
    return len(text) < 2 * MAX_OPTION_LENGTH and bool(_meanings(options, text))
