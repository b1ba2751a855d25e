import re
from importlib import import_module
from pkgutil import walk_packages
from re import _parser

import app.core


def possessive_groups(parsed):
    if isinstance(parsed, tuple) and parsed and parsed[0] is _parser.POSSESSIVE_REPEAT:
        repeated = parsed[1][2]
        if len(repeated) > 1 or repeated[0][0] in (_parser.BRANCH, _parser.SUBPATTERN):
            yield parsed
    if isinstance(parsed, tuple | list | _parser.SubPattern):
        for part in parsed:
            yield from possessive_groups(part)


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, as on Debian 12, `(?:ab)*+` matches wrongly. `(?>(?:ab)*)` means the same."""
    assert list(possessive_groups(_parser.parse("x(?=(?:ab)*+)")))
    modules = [import_module(found.name) for found in walk_packages(app.core.__path__, "app.core.")]
    patterns = {each for module in modules for each in vars(module).values() if isinstance(each, re.Pattern)}

    assert [each for each in patterns if list(possessive_groups(_parser.parse(each.pattern)))] == []
