import pytest

from app.core.text.tokens import closest, first_word, take_id


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ("", "")),
        ("plan, please", ("plan", "please")),
        ("plan,please", ("plan", "please")),
        ("`plan`: Wrong  table\nagain ", ("plan", "Wrong  table\nagain")),
        ("“Plan,”\u00a0ok", ("Plan", "ok")),
        ("\u200b v1.2-build.", ("v1.2-build", "")),
    ],
)
def test_the_first_word_loses_only_what_is_around_it(text, expected):
    assert first_word(text) == expected


@pytest.mark.parametrize("typed", ["q-7k2m", "Q-7K2M:", "`q-7k2m`", "q‑7k2m,"])
def test_an_id_is_taken_however_it_is_typed(typed):
    assert take_id(f"{typed} Yes please") == ("q-7k2m", "Yes please")


@pytest.mark.parametrize("text", ["e-mail them", "q-abc", "q-1234567", "x-7k2m", "see q-7k2m", ""])
def test_other_words_are_not_ids(text):
    assert take_id(text) == (None, text)


def test_only_a_near_candidate_is_suggested():
    assert closest("PLNA", ["shape", "Plan"]) == "Plan"
    assert closest("deploy", ["shape", "plan"]) is None
