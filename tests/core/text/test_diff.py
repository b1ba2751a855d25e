from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.text.diff import compare, hunks

versions = st.lists(st.sampled_from([*"abcdefgh", ""]), max_size=12).map("\n".join)


def signed(stretches):
    return [(sign, text) for sign, lines in stretches for text in lines]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(versions, versions)
def test_both_versions_can_be_read_from_the_comparison(old, new):
    lines = signed(compare(old, new))
    assert "\n".join(text for sign, text in lines if sign != "+") == old
    assert "\n".join(text for sign, text in lines if sign != "-") == new
    changed = [(sign, text) for sign, text in lines if sign != " " and text]
    assert [line for hunk in hunks(old, new) for line in signed(hunk) if line[0] != " "] == changed


def test_a_moved_line_is_the_only_change():
    changed = [line for line in signed(compare("a\nb\nc\nd", "b\nc\nd\na")) if line[0] != " "]
    assert changed == [("-", "a"), ("+", "a")]
