import pytest

from app.core import messages
from app.core.present.replies import for_a_form


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (messages.reject_needs_a_note("a-3xp9"), "Say what is wrong."),
        (messages.NO_GUIDANCE, "Say what the guidance is."),
        (messages.more_votes_needed("a-3xp9", 1), "Counted. The approval needs 1 more person."),
        (messages.already_voted("a-3xp9"), "You have already approved it. It needs someone else too."),
        (messages.redo_waits("paused", "/resume"), "The redo waits, because the run is paused."),
        (
            messages.wrong_answer("``a. `b` `` is no option.", "q-7k2m", "one. two"),
            "``a. `b` `` is no option. The question is still open.",
        ),
        ("Version 1.2 has an ` alone", "Version 1.2 has an ` alone"),
    ],
)
def test_a_forms_reply_says_what_is_the_matter_without_commands_or_ids(reply, shown):
    assert for_a_form(reply) == shown
