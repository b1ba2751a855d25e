import time

from app.core.model.effects import Priority
from tests.support.waiting import eventually

HOUR = 3600
DAY = 24 * HOUR


def decision(issue, **report):
    """The first answer that is not `syncing`, as an action with its reason or its phase."""

    def settled():
        reply = issue.call("POST", "transition", report)
        assert reply.status in (200, 503), reply.body
        return reply.status == 200 and reply.json.get("reason") != "syncing" and reply.json

    answer = eventually(settled)
    return answer["action"], answer.get("reason") or answer.get("phase")


def stop_server(stack):
    for process in stack.processes:
        process.kill()


def catch_up_once(stack):
    """Wait until the delivery log and every repository have been read, beginning after now."""
    store = stack.stored
    store.connection.missed_something()
    eventually(lambda: not store.server.progress().unchecked and not store.reads.held_repositories())


def no_more_catch_ups(stack):
    """For counting calls: the delivery log is not checked unless a test asks for it."""
    stack.redis.hset("steersman:meta", "rest", 2**30)


def last_caught_up(stack, seconds_ago):
    """As if the stopped server had been down for that long."""
    then = time.time() - seconds_ago
    stack.redis.hset("steersman:meta", mapping={"checked_until": then, "ticked_at": then})
    for repository in stack.redis.hkeys("steersman:watched"):
        key = b"steersman:repository:" + repository
        stack.redis.hset(key, mapping={"read_at": then, "read_until": then})
        stack.redis.hdel(key, "place:comment", "place:diff_comment")
    stack.redis.zadd(
        "steersman:unfinished", dict.fromkeys(stack.redis.zrange("steersman:unfinished", 0, -1), then)
    )


def owner(issue):
    return issue.repository.split("/")[0]


def installation(issue):
    return issue.github.repository(issue.repository).installation_id


def key(issue):
    return f"{issue.github.repository(issue.repository).id}:{issue.number}"


def unsent(issue):
    """The ids of the issue's effects that are still in the outbox, but for its status comment."""
    ids = (id_.decode() for id_ in issue.stack.redis.hkeys("steersman:outbox"))
    prefix = f"/{key(issue)}/"
    return [id_ for id_ in ids if prefix in id_ and not id_.endswith("/status")]


def all_sent(issue):
    issue.stack.drained()
    eventually(lambda: not unsent(issue))


def hurry(issue):
    """Make the issue's waiting effects due now, as if their delay had passed."""
    redis, lane = issue.stack.redis, installation(issue)
    for priority in Priority:
        waiting = f"steersman:lane:{lane}:{priority:d}"
        for id_ in redis.zrange(waiting, 0, -1):
            redis.zadd(waiting, {id_: 0}, xx=True)
    redis.zadd("steersman:lanes-due", {lane: 0})
    redis.lpush("steersman:wake:outbox", 1)


def hurried(issue, look):
    """What `look` returns once it is true, with no delay of the outbox waited out."""
    stack = issue.stack
    return eventually(
        lambda: look() or hurry(issue),
        describe=lambda: f"Unsent: {stack.redis.hkeys('steersman:outbox')}\n{stack.log[-2000:]}",
    )


def events(issue, kind):
    return [event for event in issue.events if event["kind"] == kind]
