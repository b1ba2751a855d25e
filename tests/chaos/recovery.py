"""How soon a second worker takes over what a killed one was in the middle of."""

import random
import time

from tests.support.stack import Stack
from tests.support.waiting import eventually


def measure(directory, *, seed, kills=8):
    """Seconds from each SIGKILL to the reaction, and to the reply, that the worker had in the air."""
    dice, reactions, replies = random.Random(seed), [], []
    with Stack(directory, workers=2) as stack:
        github, (victim, heir) = stack.github, stack.workers
        stack.start()
        for _ in range(kills):
            heir.stop()
            issue = stack.add_issue()
            github.fail("hang", method="POST", path=f"/{issue.repository}/", times=2)
            asked = issue.post("/help")
            github.wait_for_calls(2, "POST", f"/{issue.repository}/")
            heir.start()
            eventually(lambda: _is_working(stack, heir))
            time.sleep(dice.random())
            killed_at = time.time()
            victim.kill()
            (reply,) = github.wait_for_replies(issue.name)
            reactions.append(github.get_comment(asked.id).reacted_at[0] - killed_at)
            replies.append(reply.arrived_at - killed_at)
            victim.start()
            eventually(lambda: _is_working(stack, victim))
    return {"reaction": reactions, "reply": replies}


def _is_working(stack, worker):
    return any(
        name.endswith(b":%d" % worker.popen.pid) for name in stack.redis.zrange("steersman:workers", 0, -1)
    )
