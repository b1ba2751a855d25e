"""A flood of talk is turned away early, and takes nothing along that matters."""

import asyncio

from app.settings import load_settings
from app.web import webhook
from app.web.backend import Backend
from app.web.shared_writes import SharedWrites


def test_in_a_flood_only_talk_that_no_run_can_hear_is_kept_from_the_store(new_stack, monkeypatch):
    monkeypatch.setattr("app.web.shared_writes._LIST_HOLDS_FOR", 600)
    stack = new_stack().start()
    running = stack.add_issue()
    unread, idle = (stack.add_issue(running.repository) for _ in range(2))
    # It has no run, but "resume" gets a hint there.
    pausing_all = stack.add_issue()
    assert pausing_all.comment("/pause all").reaction == "+1"
    pull_request = stack.add_pull_request(running.repository)
    running.start_run()
    assert running.call("PUT", "pull-request", {"number": pull_request.number}).status == 200
    stack.workers[0].kill()
    unread.post("/pause")
    backend = Backend(load_settings(stack.environment))

    def read(issue, body, live_threads=None):
        signed = stack.github.signed(issue.post(body, deliver="held").event.guid)
        headers = {name.lower(): value for name, value in signed.headers.items()}
        return webhook.read(backend, headers, signed.body, live_threads)

    async def after_a_flood():
        writes = SharedWrites(backend)
        assert await writes.store(read(idle, "stop")) == webhook.IGNORED
        assert writes.live_threads is None
        await asyncio.gather(*map(writes.store, [read(idle, "Any news?")] * 20))
        return writes.live_threads

    live = asyncio.run(after_a_flood())

    assert read(idle, "stop", live) == webhook.IGNORED
    kept = {idle: "/pause", running: "stop", unread: "stop", pull_request: "stop", pausing_all: "resume"}
    for issue, body in kept.items():
        assert read(issue, body, live).arrival.number == issue.number
