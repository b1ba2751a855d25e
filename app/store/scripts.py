"""Putting a Lua script together from its file, the prelude, and the keys' names."""

import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from app.store import keys

FORMAT = 2

_FOR_ANY_FORMAT = ("probe", "greet", "progress", "backup", "restore", "begin_migration", "migrate")
_FOR_A_FULL_STORE = ("probe", "backup")
_LUA = files("app.store") / "lua"


class Script(NamedTuple):
    source: str
    sha: str


@cache
def script(name: str) -> Script:
    prelude, check, body = ((_LUA / f"{each}.lua").read_text() for each in ("prelude", "check_format", name))
    check = "" if name in _FOR_ANY_FORMAT else f"local FORMAT = {FORMAT}\n{check}"
    source = f"{prelude}\n{check}\nlocal reply = (function()\n{body}\nend)()\nflush()\nreturn reply"
    # The first line makes Redis refuse a script outright when it is out of memory, rather than halfway.
    flags = " flags=no-writes" if name in _FOR_A_FULL_STORE else ""
    source = re.sub(r"\bK\.([A-Z_]+)", lambda key: repr(getattr(keys, key[1])), f"#!lua{flags}\n{source}")
    return Script(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())
