import pytest

from app.core.text.units import duration, money


@pytest.mark.parametrize(
    ("amount", "shown"),
    [(0, "$0"), (0.001, "under $0.01"), (1.2, "$1.20"), (10, "$10"), (1234567.891, "$1,234,567.89")],
)
def test_money(amount, shown):
    assert money(amount) == shown


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(-1, "0 s"), (59.9, "59 s"), (850, "14 min"), (3600, "1 h"), (3900, "1 h 5 min"), (93_700, "1 d 2 h")],
)
def test_duration(seconds, shown):
    assert duration(seconds) == shown
