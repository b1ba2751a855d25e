"""Options that name a file to write or a program to run. A pattern's star never stands for one.

Nor for what makes `git diff`, which nearly every pipeline allows, print files from outside the repository.
"""

import re

# Each is matched from the start of a word, and sees the next word too, which may be its value.
_IN_ANY_PROGRAM = (
    r"--(?:out(?:put)?(?:-?(?:file|dir|path))?|log-?file|exec\w*|(?:\w+-)*(?:command|cmd|shell|pager|editor)"
    r"|config(?:-file)?|plugin|require|import|loader|preload)(?:[= ]|$)"
)
# Git, npm and GNU's tools take any unique beginning of a name.
_NODE = r"--(?:scr|node-o|userc|globalc|pref|cwd|dir\b|global-?setup|(?:cache|coverage)-?dir|\w*reporter-)"
_BY_PROGRAM = {
    "git": r"--(?:ou(?!rs|tput-indicator)|ext-|op|upl|rece|exe)|-[a-zA-Z]*O",
    "pytest": (
        r"--(?:basetemp|junit-?xml|debug|pastebin|pdbcls|override-ini|rootdir|html|report-log|tx)\b"
        r"|--cov-report[= ](?!term)\S*:|-[xqvsl]*(?:[oc]|p(?! ?no:))|@"
    ),
    "go": r"--?(?:test\.)?(?:[oC]|exec|toolexec|vettool|\w+flags|\w+profile|trace|outputdir|pkgdir)(?:[= ]|$)",
    "cargo": r"--(?:target-dir|manifest-path)|-Z",
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), f"(?i:{_NODE})"),
    "find": r"-(?:exec|ok|delete|fprint|fls)",
    "rg": r"--(?:pre|hostname-bin)(?:[= ]|$)",
    "sort": r"--(?:o|co)|-[a-zA-Z]*o",
    "sed": r"--i|-[a-zA-Z]*i",
    "tree": r"-[a-zA-Z]*o",
}
# Given a path that leads out, git goes into `--no-index` by itself. A pattern such as `.*` may stand for `..`.
_OUTSIDE = r"--no-ind|[/~]|(?:\S*/)?\.(?:\.|\.?[*?\[][^/\s]*)(?:[/ ]|$)"
_QUOTED = r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\""""


def acting(words: list[str]) -> list[str]:
    """Those of a command's words, as they were typed, that are such an option or could become one."""
    bare = [re.sub(r"""['"\\]""", "", word) for word in words]
    known = [_BY_PROGRAM[name] for name in {word.rpartition("/")[2] for word in bare} & _BY_PROGRAM.keys()]
    if _BY_PROGRAM["git"] in known and "diff" in bare:
        known.append(rf"(?!\S*/git diff$)(?:{_OUTSIDE})")
    option = re.compile("|".join([f"(?i:{_IN_ANY_PROGRAM})", *known]))
    return [
        word
        for index, word in enumerate(words)
        if option.match(" ".join(bare[index : index + 2]))
        or (known and _may_expand_to_one(word, bare[index]))
    ]


def _may_expand_to_one(word: str, bare: str) -> bool:
    """An agent is free to make a file called `--output=x`."""
    return bool(re.match(r"(?:-[^=]*)?[*?\[]", bare) and re.search(r"[*?\[]", re.sub(_QUOTED, "", word)))
