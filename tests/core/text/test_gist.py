import pytest

from app.core.text.gist import gist


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("**Ten** signs!", "Ten signs!"),
        ("Eleven signs", "Eleven si…"),
        ("One\n\nTwo", "One…"),
        ("One" + " " * 40 + "Two", "One…"),
        ("```\n\ncode\n```", "code"),
        ("> quoted", "quoted"),
        ("- item", "item"),
        ("| a | b |\n|---|---|", "a · b"),
    ],
)
def test_the_opening_words_end_in_an_ellipsis_only_if_there_are_more(text, words):
    assert gist(text, 10) == words
