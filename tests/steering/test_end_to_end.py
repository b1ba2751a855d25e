"""The client's loop against real processes, steered by comments."""

import queue
import threading

from steersman import Aborted, Client
from tests.support.waiting import eventually


class Orchestrator:
    """Runs the loop in a thread, and holds each step until the test lets it finish."""

    def __init__(self, issue):
        self.issue, self.seen, self.finish = issue, queue.Queue(), threading.Semaphore(0)

    def start(self):
        threading.Thread(target=self._loop, daemon=True).start()

    def _loop(self):
        client = Client(self.issue.stack.url, self.issue.stack.token)
        try:
            for step in client.run(self.issue.name, phases=["plan", "implement", "review"]):
                self.seen.put(step)
                self.finish.acquire()
            self.seen.put("done")
        except Aborted as aborted:
            self.seen.put(aborted.reason)

    def next(self):
        return self.seen.get(timeout=30)

    def finish_and_next(self):
        self.finish.release()
        return self.next()


def test_a_loop_through_pause_steer_redo_abort_and_a_redo_after_done(issue):
    loop = Orchestrator(issue)
    loop.start()
    assert loop.next().phase == "plan"

    pause = issue.comment("/pause")
    loop.finish.release()
    assert pause.gets_its_rocket()
    issue.comment("/steer use postgres")
    assert (issue.state["run"]["step"], issue.state["run"]["step_open"], loop.seen.empty()) == (
        1,
        False,
        True,
    )

    issue.comment("/resume")
    step = loop.next()
    assert step.phase == "implement" and "use postgres" in step.guidance

    issue.comment("/redo plan")
    step = loop.finish_and_next()
    assert (step.phase, step.redo) == ("plan", True)

    issue.comment("/abort")
    assert loop.finish_and_next() == "operator-abort"
    issue.comment("/resume")
    loop.start()
    assert [loop.next().phase, loop.finish_and_next().phase, loop.finish_and_next()] == [
        "implement",
        "review",
        "done",
    ]

    issue.comment("/redo review")
    loop.start()
    assert [loop.next().phase, loop.finish_and_next()] == ["review", "done"]

    started = [event["detail"]["phase"] for event in issue.events if event["kind"] == "step_started"]
    assert started == ["plan", "implement", "plan", "implement", "review", "review"]
    assert eventually(lambda: issue.state["redo_count"] == 2)
    assert issue.unread_replies() == []
