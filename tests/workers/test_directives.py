"""Comments are stored raw, and read by a worker."""

import time

from sandbox import Draft
from tests.support.by_hand import drain_batch
from tests.support.faults import events, installation, key
from tests.support.waiting import eventually

# The web cannot tell that it is nothing.
NOTHING = "`/pause` is the one that stops it"
HARD = "[a](" * 8000 + "\n\n" + "- > " * 4000 + "\n" + "`/pause` x\n" * 1500


def test_a_stored_comment_that_is_nothing_does_not_count_towards_its_authors_rate(new_stack):
    stack = new_stack(STEERSMAN_DIRECTIVES_PER_MINUTE="2").start()
    issue, now = stack.add_issue(), time.time()
    stack.workers[0].kill()
    nothing = [issue.post(NOTHING, created_at=now) for _ in range(5)]
    steers = [issue.post(f"/steer {n}", created_at=now) for n in range(3)]
    assert {comment.event.status for comment in nothing} == {202}
    # Read, and counted, by a worker whose commit then came too late.
    drain_batch(stack, commit=False)

    stack.start()

    assert [steer.reaction for steer in steers] == ["+1", "+1", "-1"]
    assert len(events(issue, "directive")) == 3


def test_an_edit_that_is_nothing_leaves_a_later_one_its_answer(stack, github, issue):
    comment = issue.post("Looks good.")
    assert github.edit(comment.id, NOTHING, by="maya").status == 202
    stack.drained()

    github.edit(comment.id, "/pause", by="maya")

    assert "edit" in issue.next_reply().lower()
    assert issue.state["flow"] == "running"


def test_hard_comments_starve_neither_a_lease_nor_another_issue(stack, github, new_issue):
    sending, flooded, other = new_issue(), new_issue(), new_issue()
    reactions = f"{sending.repository}/.*reactions"
    stack.workers[0].kill()
    github.comment_many([Draft(flooded.name, HARD, "maya")] * 300, deliver="now")
    github.fail("hang", path=reactions)
    sending.post("/pause")
    stack.start()
    github.wait_for_calls(1, "POST", reactions)

    def lease():
        return stack.redis.zrange(f"steersman:lane:{installation(sending)}:flying", 0, 0, withscores=True)[0][
            1
        ]

    first = lease()
    eventually(lambda: lease() > first)
    assert other.comment("/abort").reaction == "+1"

    assert stack.redis.delete(f"steersman:inbox:{key(flooded)}"), "the hard comments were still being read"
    assert github.call_count("POST", reactions) == 1
