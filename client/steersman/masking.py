"""Finds secrets in text that is about to leave the machine."""

import re
from collections.abc import Iterator, Mapping

from steersman.errors import BadInput

MASK = "***"
# Anything shorter is more likely a setting, such as TOKENIZERS_PARALLELISM=false.
SHORTEST_VALUE = 6
_NAMES = re.compile("TOKEN|SECRET|PASSWORD|(?:KEY|_PASS|_PASSWD|_PASSPHRASE|_PWD)$", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[a-z]{1,12}(?:\.[a-z]{1,12})?")
_BREAK = r"(?>(?:(?:\r?\n|\\n)[ \t]*+)+)"
# Not a port, and not what only stands for a password: $DB_PASSWORD, ${password}, $(pass).
_IN_A_URL = r"""://[^\s/:"]{0,200}+:(?!\d{1,5}[?']|\$(?:[A-Z_]++|\{\w++\}|\([^\s()]*+\))@)([^\s/"]{3,500})@"""
_SHELL_SIGN = re.compile(r"[$&;|()<>`'\\{}]")
# Where a shape has a group, only that is secret. None can hide a sentence, and see `check_approvable`.
_SHAPES = [
    re.compile(shape, re.ASCII)
    for shape in (
        r"gh[pousr]_[\w.-]{19,}\w",
        r"github_pat_\w{20,}",
        r"glpat-[\w-]{20,}",
        r"sst_[\d.]{6,62}[0-9a-f]{40}",
        r"sot_[\w-]{43}",
        r"sk-(?<![A-Za-z0-9]sk-)(?=[\w-]{0,200}\d)[\w-]{20,}",
        r"k_(?<=[sr]k_)(?:live|test)_(\w{16,})",
        r"x(?:ox[a-z]|app)-[\w-]{10,}",
        r"A[KS]IA[A-Z0-9]{16}\b",
        r"AIza[\w-]{35}",
        r"npm_[A-Za-z0-9]{36,}",
        r"pypi-Ag[\w-]{30,}",
        r"hf_[A-Za-z0-9]{30,}",
        r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
        r":(?<=\d{6}:)(AA[\w-]{30,})",
        r"[Bb]earer (?=[\w.~+/-]{0,200}\d)([\w.~+/-]{16,}=*)",
        r": (?<=(?i:authorization): )(?i:basic|token) ([\w+/-]{8,}=*)",
        r"hooks\.slack\.com/services/([\w/]{20,})",
        _IN_A_URL,
        # In YAML a key is indented, and an encrypted one or PGP's opens with headers.
        rf"PRIVATE KEY(?: BLOCK)?-----{_BREAK}"
        rf"(?>(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{{0,200}}+{_BREAK}){{0,6}})"
        rf"((?:[A-Za-z0-9+/=]++(?:{_BREAK}|\Z))+)",
    )
]


def check_approvable(text: str) -> None:
    """In `curl https://a:x&reboot&@b`, the mask would hide a command from the person who approves it."""
    if any(_SHELL_SIGN.search(found[1]) for found in re.finditer(_IN_A_URL, text, re.ASCII)):
        raise BadInput(
            "A URL's password holds signs that a shell acts on, so it can be neither shown nor masked. "
            "Percent-encode it, or use a variable, as in ${PASSWORD}."
        )


def _is_secret(name: str, value: str) -> bool:
    """In KEYCLOAK_REALM=staging or CACHE_KEY_PREFIX=shop, both the name and the value say that it is a setting."""
    return bool(_NAMES.search(name) or ("KEY" in name.upper() and not _PLAIN_WORD.fullmatch(value)))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.items() if isinstance(value, dict) else value:
            yield from _strings(each)


class Secrets:
    """Common shapes of tokens, and the values of the variables that are named like secrets."""

    def __init__(self, variables: Mapping[str, str], token: str = "", *others: str) -> None:
        self._token = token
        # A variable may hold an ordinary word. By its name, people and agents can still tell what the text meant.
        named = [
            (value, "${" + re.sub(r"\W", "_", name) + "}")
            for name, value in sorted(variables.items())
            if _is_secret(name, value)
        ]
        # Each secret with its mask. Line by line, because programs indent and quote what they print.
        self.values = {
            line: mask
            for value, mask in (*named, *((each, MASK) for each in (token, *others)))
            for line in map(str.strip, value.splitlines())
            if len(line) >= SHORTEST_VALUE and line not in mask
        }

    def mask(self, text: str, start: int = 0, end: int | None = None, *, apart: bool = False) -> str:
        """That part of the text, also masked where a secret only reaches into it.

        With `apart`, different secrets get different masks.
        """
        end = len(text) if end is None else end
        parts, done = [], start
        for begins, ends, mask in sorted(self._spans(text), key=lambda span: (span[0], -span[1], span[2])):
            if begins < end and ends > done:
                if begins >= done:
                    tag = self._tag(text[begins:ends]) if apart and mask == MASK else ""
                    parts += [text[done:begins], mask, tag]
                done = ends
        return "".join([*parts, text[done:end]])

    def _tag(self, secret: str) -> str:
        """Keyed with the token, so that no reader can try guesses against it."""
        import hmac

        return hmac.new(self._token.encode(), ascii(secret).encode(), "sha256").hexdigest()[:6]

    def check_answers(self, offered: object) -> None:
        """What a question offers comes back as its answer, where a mask would be taken for the value."""
        for text in _strings(offered):
            if (masked := self.mask(text)) != text:
                raise BadInput(
                    f"A question's options, default and schema cannot hold a secret, as in: {masked:.200}. "
                    "Word it without that value."
                )

    def unfinished(self, text: str) -> int:
        """How many characters at the end are the beginning of a known secret."""
        longest = 0
        for value in self.values:
            at = max(0, len(text) - len(value) + 1)
            while (at := text.find(value[0], at)) >= 0 and not value.startswith(text[at:]):
                at += 1
            if at >= 0:
                longest = max(longest, len(text) - at)
        return longest

    def _spans(self, text: str) -> list[tuple[int, int, str]]:
        spans = [(*found.span(shape.groups), MASK) for shape in _SHAPES for found in shape.finditer(text)]
        for value, mask in self.values.items():
            at = -len(value)
            while (at := text.find(value, at + len(value))) >= 0:
                spans.append((at, at + len(value), mask))
        return spans
