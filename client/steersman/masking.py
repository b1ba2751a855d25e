"""Finds secrets in text that is about to leave the machine."""

import re
from collections.abc import Iterable, Mapping

from steersman.errors import BadInput

MASK = "***"
# Anything shorter is more likely a setting, such as TOKENIZERS_PARALLELISM=false.
SHORTEST_VALUE = 6
_NAMES = re.compile("TOKEN|SECRET|PASSWORD|KEY|_(?:PASS|PASSWD|PASSPHRASE|PWD)$", re.IGNORECASE)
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
        # A line of a `.env` file. Only a value that looks generated, since a plan may well set CACHE_KEY=orders_v2.
        r"=(?:(?<=KEY=)|(?<=TOKEN=)|(?<=SECRET=)|(?<=PASSWORD=)|(?<=_PASS=))[\"']?"
        r"(?=(?:[A-Za-z_+/-]{0,100}+\d){3})([\w+][\w+/-]{15,}+=*)",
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


class Secrets:
    """Common shapes of tokens, and the values of the variables that are named like secrets."""

    def __init__(self, variables: Mapping[str, str], *others: str) -> None:
        # A variable may hold an ordinary word. By its name, people and agents can still tell what the text meant.
        named = [(value, f"${{{name}}}") for name, value in sorted(variables.items()) if _NAMES.search(name)]
        # Each secret with its mask. Line by line, because programs indent and quote what they print.
        self.values = {
            line: mask
            for value, mask in (*named, *((other, MASK) for other in others))
            for line in map(str.strip, value.splitlines())
            if len(line) >= SHORTEST_VALUE
        }

    def mask(self, text: str, start: int = 0, end: int | None = None) -> str:
        """That part of the text, also masked where a secret only reaches into it."""
        end = len(text) if end is None else end
        parts, done = [], start
        for begins, ends, mask in sorted(self._spans(text), key=lambda span: (span[0], -span[1], span[2])):
            if begins < end and ends > done:
                if begins >= done:
                    parts += [text[done:begins], mask]
                done = ends
        return "".join([*parts, text[done:end]])

    def check_choices(self, choices: Iterable[object]) -> None:
        """An option or a default comes back as the answer, where a mask would be taken for the value."""
        for choice in choices:
            if isinstance(choice, str) and (masked := self.mask(choice)) != choice:
                raise BadInput(
                    f"An option or default cannot hold a secret, and this one does: {masked:.200}. "
                    "Word it differently, or rename a variable that is only named like a secret."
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
