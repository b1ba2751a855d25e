import pytest

from app.github.allowance import FOR_LISTS, FOR_ONE_ISSUE, Allowance, Reserved
from app.github.client import Response


def answer(left, seconds):
    counts = {"limit": 5000, "remaining": left, "reset": seconds}
    headers = {f"x-ratelimit-{name}": str(count) for name, count in counts.items()}
    return Response(200, headers | {"date": "Thu, 01 Jan 1970 00:00:00 GMT"}, b"{}")


def test_what_is_short_in_one_installation_is_not_in_another_nor_after_the_reset():
    allowance = Allowance()
    allowance.note(1, answer(1000, 600))
    allowance.note(2, answer(0, 0))

    with pytest.raises(Reserved) as refusal:
        allowance.spend(1, FOR_ONE_ISSUE)
    assert 590 < refusal.value.seconds <= 600
    allowance.spend(2, FOR_LISTS)


def test_lists_keep_under_the_limit_for_a_minute_unless_github_has_no_limits():
    allowance = Allowance()
    for _ in range(700):
        allowance.spend(1, FOR_LISTS)

    with pytest.raises(Reserved, match="minute"):
        allowance.spend(1, FOR_LISTS)
    allowance.spend(1, FOR_ONE_ISSUE)
    allowance.note(1, Response(200, {}, b"{}"))
    allowance.spend(1, FOR_LISTS)
