"""Reading and checking the answers that are not options: yes or no, numbers and JSON."""

import json
import re

from pydantic import JsonValue

from app.core.answers import json_schema
from app.core.answers.choices import AmbiguousAnswer, WrongAnswer
from app.core.text.escape import inline
from app.core.text.tokens import bare, first_word, folded, narrow

MAX_EXACT = 2**53  # beyond this, many JSON readers round whole numbers

_YES = frozenset({"yes", "y", "true", "yep", "yeah", "yup", "ok", "okay", "sure", "1", "👍", ":+1", "✅"})
_NO = frozenset({"no", "n", "false", "nope", "nah", "0", "👎", ":-1", "❌"})
_SKIN_TONES = "🏻🏼🏽🏾🏿"
_JSON_QUOTES = str.maketrans("“”„\u00a0", '""" ')
_FENCED = re.compile(
    r"(`{3,9}+|~{3,9}+)(?:json\w?|js|text)?(.*)\1|(`{1,2}+)(.*)\3", re.DOTALL | re.IGNORECASE
)
_NUMBER = re.compile(r"[+-]?(?:[0-9]+|[0-9]*\.[0-9]+)(?:e[+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,. _'’])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}[,.][0-9]{3}")


def read_boolean(text: str) -> bool:
    if (word := _word(text)) not in _YES | _NO:
        raise WrongAnswer("The answer must be `yes` or `no`. A note may follow, after a comma.")
    return word in _YES


def opening_boolean(text: str) -> bool | None:
    word = _word(first_word(text)[0])
    return word in _YES if word in _YES | _NO else None


def _word(text: str) -> str:
    return bare(narrow(folded(text))).rstrip(_SKIN_TONES)


def check_number(number: object) -> JsonValue:
    if isinstance(number, bool) or not isinstance(number, int | float):
        return None
    if not abs(number) <= MAX_EXACT:
        raise WrongAnswer(f"The number must lie between -{MAX_EXACT} and {MAX_EXACT}.")
    return number


def read_number(text: str) -> int | float:
    typed = narrow(folded(text)).replace("−", "-").lstrip("`\"'*").rstrip("`\"'*.!。")
    if _AMBIGUOUS.fullmatch(typed):
        units, places = re.split("[,.]", typed)
        # With three places the decimal would be as ambiguous as what was typed.
        shorter = f"{units}.{places}".rstrip("0").rstrip(".")
        whole, decimal = units + places, shorter if places.endswith("0") else f"{shorter}0"
        raise AmbiguousAnswer(f"`{typed}` could mean two numbers: type `{whole}` or `{decimal}`.")
    if not _NUMBER.fullmatch(typed) and (grouped := _GROUPED.fullmatch(typed)):
        typed = typed.replace(grouped[1], "")
    typed = typed.replace(",", ".")
    if len(typed) > 100 or "\n" in text or not _NUMBER.fullmatch(typed):
        raise WrongAnswer(f"{inline(text, 40)} is not a number: type digits alone, such as `42` or `2.5`.")
    return int(typed) if typed.lstrip("+-").isdigit() else float(typed)


def read_json(text: str) -> object:
    if fenced := _FENCED.fullmatch(text):
        text = fenced[2] or fenced[4] or ""
    problem = ""
    # Curly quotes are straightened only if need be, since inside a string they are content.
    for attempt in (text, text.translate(_JSON_QUOTES)):
        try:
            return json.loads(attempt, object_pairs_hook=_without_repeats)
        except json.JSONDecodeError as error:
            problem = f"is not valid JSON: check line {error.lineno}, column {error.colno}"
        except WrongAnswer:
            raise
        except (RecursionError, ValueError):
            problem = "is nested too deeply or holds too long a number"
    raise WrongAnswer(f"The answer {problem}.")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(fields := dict(pairs)) < len(pairs):
        raise WrongAnswer("The answer gives the same key twice: keep one.")
    return fields


def check_object(schema: json_schema.Schema, fields: object) -> JsonValue:
    if not isinstance(fields, dict):
        return None
    try:
        json_schema.size(fields)
    except ValueError as error:
        raise WrongAnswer(f"The answer {error}.") from None
    storable(fields)
    try:
        broken = json_schema.violation(schema, fields)
    except (ValueError, OverflowError):
        raise WrongAnswer("The answer is too large to check against the schema: shorten it.") from None
    if broken:
        raise WrongAnswer(
            f"The answer does not fit the schema at {inline(broken.json_path)}: {inline(broken.message)}."
        )
    return fields


def storable(value: JsonValue) -> JsonValue:
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        raise WrongAnswer("The answer holds NaN, infinity or a broken character: remove it.") from None
    return value
