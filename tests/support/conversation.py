"""An issue as people and an orchestrator meet it, so that a test reads as a conversation."""

import re

from app.core.model.effects import Priority
from app.store import keys
from tests.support.waiting import eventually

_MARKER = re.compile(r"\s*<!-- steersman:(\S+) -->\s*\Z")

_TO_A_COMMENT = re.compile(r"<!-- steersman:(reply|edit)\.")


class Comment:
    def __init__(self, github, event):
        self._github, self.event, self.id = github, event, event.id

    @property
    def reactions(self):
        """Waits for the first."""
        return self._github.wait_for_reaction(self.id)

    @property
    def reaction(self):
        return next(reaction for reaction in self.reactions if reaction != "rocket")

    def gets_its_rocket(self):
        return "rocket" in self._github.wait_for_reaction(self.id, content="rocket")


class Issue:
    def __init__(self, stack, name):
        self.stack, self.github, self.name = stack, stack.github, name
        self.repository, number = name.split("#")
        self.number = int(number)
        self.path = f"/v1/repos/{self.repository}/issues/{number}"
        self._read = set()

    def __str__(self):
        return self.name

    def post(self, body, by="maya", **options):
        """Comment, and wait for nothing. The options are the sandbox's."""
        return Comment(self.github, self.github.comment(self.name, body, by=by, **options))

    def comment(self, body, by="maya", **options):
        """Comment, and wait for the first reaction, by which time the outcome is stored."""
        comment = self.post(body, by, **options)
        assert comment.reactions
        return comment

    def _ours(self):
        return [(_MARKER.search(reply.body)[1], reply) for reply in self.github.replies(self.name)]

    def unread_replies(self):
        """Everything that the App has posted but the status comment."""
        return [
            reply
            for key, reply in self._ours()
            if reply.id not in self._read and not key.startswith("status.")
        ]

    def next_reply(self):
        reply = eventually(self.unread_replies)[0]
        self._read.add(reply.id)
        self.last_reply = reply
        return _MARKER.sub("", reply.body)

    def remaining_replies(self):
        """Read the rest of the replies to people's comments, once all that are owed have been posted."""
        self.stack.drained()
        owed = f"{Priority.REPLY:d}/{self.github.repository(self.repository).id}:{self.number}/*"
        eventually(lambda: not any(self.stack.redis.hscan_iter(keys.OUTBOX, owed, 1000)))
        posted = self.github.replies(self.name)
        unread = [each for each in posted if each.id not in self._read and _TO_A_COMMENT.search(each.body)]
        self._read.update(each.id for each in unread)
        return [_MARKER.sub("", each.body) for each in unread]

    def status_comments(self):
        return [reply for key, reply in self._ours() if key.startswith("status.")]

    def call(self, method, what, body=None, **options):
        return self.stack.call(method, f"{self.path}/{what}", body, **options)

    def _ok(self, method, what, body=None):
        reply = self.call(method, what, body)
        assert reply.status == 200, reply.body
        return reply.json

    @property
    def state(self):
        return self._ok("GET", "state")

    @property
    def is_done(self):
        return (self.state["run"] or {}).get("status") == "done"

    @property
    def events(self):
        return self._ok("GET", "events")["events"]

    @property
    def queue(self):
        return [item for item in self.stack.queue()["items"] if item["issue"] == self.name]

    def start_run(self, **declaration):
        return self._ok("PUT", "run", declaration)

    def transition(self, **report):
        return self._ok("POST", "transition", report)

    def checkpoint(self, **asked):
        return self._ok("POST", "checkpoint", asked)

    def ask(self, question, **more):
        return self._ok("POST", "questions", {"question": question, **more})

    def question(self, id_, wait=0):
        return self.stack.call("GET", f"/v1/questions/{id_}?wait={wait}").json

    def escalate(self, reason, **more):
        return self._ok("POST", "escalations", {"reason": reason, **more})

    def flag(self, reason, **more):
        return self._ok("POST", "flags", {"reason": reason, **more})

    def declare_wait(self, reason, until, **more):
        return self._ok("POST", "waits", {"reason": reason, "until": until.isoformat(), **more})
