"""`allow` and `ask_before`: which shell lines may run without a person. In doubt, a line asks."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from steersman.agents import options

LONGEST_LINE = 100_000
# Only what every shell reads alike, and what can start no program and write no file. So no substitution,
# variable, subshell, redirection, comment or continued line.
_TOKEN = re.compile(
    r"""[ \t]*(?:
        (?P<separator>&&|\|\||[;|\n]|&(?!>))
      | (?:[12]?>&[12]|[12]?>[ ]?/dev/null)(?=[ \t;|&\n]|\Z)
      | (?P<word>(?!\#)(?>(?:
            [^\s\x00-\x1f'"\\$`;&|<>(){}]
          | \\[^\x00-\x1f]
          | '[^'\x00]*'
          | "(?>(?:[^"\\$`\x00]|\\[^\x00-\x1f]|\$(?="))*)"
        )+))(?=[ \t;|&\n>]|\Z)
    )""",
    re.VERBOSE,
)


def commands(line: str) -> list[list[str]] | None:
    """Each command's words, as they were typed. None if the line does more than run them."""
    line, found, at = line.strip(" \t\n"), [list[str]()], 0
    while at < len(line):
        if not (token := _TOKEN.match(line, at)):
            return None
        if token["separator"]:
            found.append([])
        elif token["word"]:
            found[-1].append(token["word"])
        at = token.end()
    return [words for words in found if words] or None


def allows(patterns: Iterable[str], line: str) -> bool:
    """Whether every command in the line matches a pattern."""
    wanted = [pattern.split() for pattern in patterns]
    if ["*"] in wanted:
        return True
    found = commands(line) if len(line) <= LONGEST_LINE else None
    return bool(found) and all(
        any(_matches(each, words) and _spells(each, options.acting(words)) for each in wanted)
        for words in found or ()
    )


def _spells(pattern: list[str], words: list[str]) -> bool:
    """Each by its name: `-*` spells no option."""
    named = [each for each in pattern if re.match(r"-*[\w@]", each)]
    return all(
        any(word == each.rstrip("*") or ("=" in each and fnmatchcase(word, each)) for each in named)
        for word in words
    )


def _matches(pattern: list[str], words: list[str]) -> bool:
    # A star must not stretch a program's name into another program: `pytest=1 rm x`, `pytest/../rm x`.
    if any(words[0].count(mark) != pattern[0].count(mark) for mark in "=/"):
        return False
    line, wanted = " ".join(words), " ".join(pattern)
    # Nor a subcommand's into another: `git diff*` is not for `git difftool -x CMD`.
    if wanted.endswith("*") and wanted[-2:-1].isalnum():
        return fnmatchcase(line, wanted[:-1]) or fnmatchcase(line, f"{wanted[:-1]} *")
    return fnmatchcase(line, wanted)


def mentions(patterns: Iterable[str], line: str) -> bool:
    """Whether a pattern matches anywhere in the line, also behind `sudo`, a path, `sh -c` or a substitution."""
    bare = _unquoted(line)
    parts = [f" {' '.join(part.split())} " for part in {bare, *re.split(r"[;&|()<>`\n]", bare)}]
    # People end a prefix as Claude Code or a regular expression does. Reading that as a star only asks more often.
    globs = [re.sub(r"(?<=\w)[:.]\*$", "*", " ".join(_unquoted(pattern).split())) for pattern in patterns]
    return any(fnmatchcase(part, f"*[ /]{glob} *") for glob in globs for part in parts)


def _unquoted(text: str) -> str:
    return re.sub(r"""\\\n|['"\\]""", "", text)
