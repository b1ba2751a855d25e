"""Each race is run on many issues at once, through two web and two worker processes."""

import time
from datetime import datetime

import pytest

from sandbox import Draft
from tests.support.faults import decision, events
from tests.support.waiting import eventually

ISSUES = 12
ENDINGS = ("question_answered", "question_defaulted", "question_timed_out", "question_abandoned")


@pytest.fixture(scope="module")
def stack(own_stack):
    with own_stack(webs=2, workers=2) as both:
        both.start()
        eventually(lambda: both.stored.server.live_workers() == 2)
        yield both


def asking(stack, **more):
    repository = stack.add_repository()
    issues = [stack.add_issue(repository) for _ in range(ISSUES)]
    for issue in issues:
        issue.transition()
    return [(issue, issue.ask("Which database?", **more)) for issue in issues]


def race(github, pairs):
    """Write each pair in order, deliver them all at once with every other pair reversed, and give the reactions."""
    made = [github.comment_many(pair) for pair in pairs]
    github.deliver_many([each.guid for n, pair in enumerate(made) for each in pair[:: -1 if n % 2 else 1]])
    return [[first_reaction(github, each.id) for each in pair] for pair in made]


def first_reaction(github, comment_id):
    return eventually(
        lambda: [each for each in github.get_comment(comment_id).reactions if each != "rocket"]
    )[0]


def endings(issue):
    return [event["kind"] for event in issue.events if event["kind"] in ENDINGS]


def test_of_two_answers_one_wins_and_the_other_is_told_who_answered(stack):
    asked, people = asking(stack), ("maya", "sam")

    outcomes = race(
        stack.github,
        [[Draft(issue.name, f"/answer {q['id']} from {by}", by) for by in people] for issue, q in asked],
    )

    for (issue, question), reactions in zip(asked, outcomes, strict=True):
        assert sorted(reactions) == ["+1", "-1"]
        winner, answered = people[reactions.index("+1")], issue.question(question["id"])
        assert (answered["respondent"], answered["value"]) == (winner, f"from {winner}")
        assert endings(issue) == ["question_answered"]
        (told,) = stack.github.wait_for_replies(issue.name, containing="steersman:reply.")
        assert winner in told.body


@pytest.mark.slow
def test_an_answer_and_its_deadline_have_one_outcome(stack):
    asked, answers = asking(stack, ttl=2, default="sqlite"), []

    for n, (issue, question) in enumerate(asked):
        # From a little before each deadline to a little after it.
        moment = datetime.fromisoformat(question["deadline"]).timestamp() + (n - ISSUES / 2) * 0.004
        time.sleep(max(0, moment - time.time()))
        answers.append(issue.post(f"/answer {question['id']} postgres"))

    for (issue, question), answer in zip(asked, answers, strict=True):
        reaction = first_reaction(stack.github, answer.id)
        outcome = (reaction, issue.question(question["id"], wait=20)["value"], endings(issue))
        assert outcome in (
            ("+1", "postgres", ["question_answered"]),
            ("-1", "sqlite", ["question_defaulted"]),
        )


def test_an_abort_beats_an_answer_that_races_it(stack):
    asked = asking(stack)

    outcomes = race(
        stack.github,
        [
            [Draft(issue.name, "/abort", "sam"), Draft(issue.name, f"/answer {q['id']} postgres", "maya")]
            for issue, q in asked
        ],
    )

    for (issue, question), (abort, _) in zip(asked, outcomes, strict=True):
        ended = issue.question(question["id"])
        assert (abort, ended["state"], ended["value"]) == ("+1", "abandoned", None)
        assert decision(issue) == ("abort", "operator-abort")
        assert len(events(issue, "question_abandoned")) == 1
