"""The people who comment, the orchestrators that ask what to do, and whoever kills the processes."""

import http.client
import itertools
import random
import shutil
import time
from collections import Counter, defaultdict

from sandbox import Draft
from tests.chaos.history import PHASES, Offer, Written
from tests.support.stack import PEOPLE

WEIGHTS = {
    "/pause": 12,
    "/abort": 5,
    "/resume": 27,
    "/steer {word}": 14,
    "/steer + {word}": 10,
    "/unsteer": 3,
    "/redo {phase} {word}": 20,
    "/redo nonsense": 5,
    "/help": 4,
}
LINES = {1: 70, 2: 20, 3: 10}
FATES = {"on time": 65, "duplicated": 10, "late": 12, "dropped": 8, "never made": 5}


class People:
    def __init__(self, github, seed):
        self._github, self._dice = github, random.Random(seed)
        self._words = (f"word{n}x" for n in itertools.count())
        self._round, self._due = 0, defaultdict(list)
        self.fates = Counter()

    def _pick(self, weights):
        return self._dice.choices(list(weights), list(weights.values()))[0]

    def clearing(self, history):
        """The comment that clears what the issue's orchestrator last had to wait for."""
        command = history.decision.get("clears", "").split()
        return " ".join([*command[:2], next(self._words)] if "/answer" in command else command[:2])

    def anything(self, history):
        body = "\n".join(
            self._pick(WEIGHTS).format(word=next(self._words), phase=self._dice.choice(PHASES))
            for _ in range(self._pick(LINES))
        )
        responds = self._dice.random() < 0.6 and history.decision.get("reason") in ("question", "gate")
        return self.clearing(history) if responds else body

    def write(self, bodies, fates=FATES):
        """One round: write on these issues, and deliver whatever is due, in any order."""
        began, drafts = (
            time.monotonic(),
            [Draft(h.name, body, self._dice.choice(PEOPLE)) for h, body in bodies],
        )
        for (history, body), event in zip(bodies, self._github.comment_many(drafts), strict=True):
            history.written.append(written := Written(event.id, event.guid, body, began))
            fate, later = self._pick(fates), self._round + self._dice.randint(1, 6)
            self.fates[fate] += 1
            if fate == "dropped":
                self._github.log_attempt(event.guid)
            if fate in ("on time", "duplicated"):
                self._due[self._round].append(written)
            if fate in ("late", "duplicated"):
                self._due[later].append(written)
        due = self._due.pop(self._round, [])
        self._round += 1
        self._dice.shuffle(due)
        for written, status in zip(due, self._github.deliver_many([each.guid for each in due]), strict=True):
            if 200 <= status < 300:
                written.binding_from = written.binding_from or time.monotonic()
            else:
                self.fates["turned away"] += 1

    def deliver_the_rest(self):
        while self._due:
            self.write([])


class Orchestrator:
    """Drives some issues round and round their phases. A lost answer is asked for again."""

    def __init__(self, stack, seed):
        self._stack, self._dice = stack, random.Random(seed)
        self.winding_up = False
        self.surprises = []

    def _call(self, history, what, body, conflicts):
        try:
            reply = self._stack.call(
                "POST", f"{history.path}/{what}", body, port=self._dice.choice(self._stack.ports)
            )
        except (OSError, http.client.HTTPException):
            return None
        if reply.status not in (200, 503) and reply.json["code"] not in conflicts:
            self.surprises.append(f"{history.name}: {what} answered {reply.status}: {reply.json['detail']}")
        return reply

    def advance(self, history):
        last, report = history.offers[-1] if history.offers else None, {}
        # Now and then it has crashed, and knows nothing of the step that it was on.
        if last and self._dice.random() < 0.85:
            report = {"finished": last.step}
            if last.phase == PHASES[-1] and not self.winding_up:
                report["next"] = PHASES[0]
        asked_at = time.monotonic()
        reply = self._call(history, "transition", report, ("stale-step",))
        if reply is None or reply.status != 200:
            return
        history.decision = told = reply.json
        if told.get("reason") != "syncing":
            history.answered_at = asked_at
        if told["action"] == "run":
            answers = {each["id"]: each["value"] for each in told["answers"]}
            history.offers.append(
                Offer(told["step"], told["phase"], told["guidance"], answers, asked_at, time.monotonic())
            )
            if history.asks and told["phase"] == PHASES[0] and not self.winding_up:
                question = {"question": f"What about step {told['step']}?"}
                self._call(history, "questions", question, ("limit", "run-stopped"))

    def work(self, mine, busy, stop):
        """`busy` gives the issues that people are writing on, which get most of its attention."""
        while not stop.wait(0.01):
            hot = [history for history in busy() if history.name in mine]
            self.advance(self._dice.choice(hot if hot and self._dice.random() < 0.9 else list(mine.values())))


class Killer:
    """SIGKILLs web processes, workers and the store, in turn, and starts them again."""

    def __init__(self, stack, seed, histories):
        self._dice, self._store, self._histories = random.Random(seed), stack.store, histories
        self._snapshot = stack.directory / "snapshot"
        self._victims = {"web": stack.webs, "worker": stack.workers, "store": [stack.store]}
        self._kinds = itertools.chain.from_iterable(
            self._dice.sample(list(self._victims), 3) for _ in itertools.count()
        )
        self.kills = Counter()

    def strike_twice(self):
        # Workers first: once web or the store has died, `syncing` would hide what their absence lets through.
        for kind in sorted(itertools.islice(self._kinds, 2), reverse=True):
            time.sleep(self._dice.random())
            # With no worker left, acknowledged stops lie unread while orchestrators go on asking.
            everyone = kind == "worker" and self.kills[kind] % 3 == 0
            victims = self._dice.sample(self._victims[kind], 2 if everyone else 1)
            for victim in victims:
                victim.kill()
                self.kills[kind] += 1
            time.sleep(1 if everyone else self._dice.uniform(0, 0.5))
            if kind == "store":
                self._owe_everything_written()
            for victim in victims:
                victim.start()

    def _owe_everything_written(self):
        """A store that starts must read the threads before any step, whatever was delivered."""
        now = time.monotonic()
        for history in self._histories:
            for written in list(history.written):
                written.binding_from = written.binding_from or now

    def take_snapshot(self):
        self._store.kill()
        shutil.rmtree(self._snapshot, ignore_errors=True)
        shutil.copytree(self._store.directory, self._snapshot, ignore=shutil.ignore_patterns("*.sock"))
        self._store.start()

    def roll_back(self):
        self._store.kill()
        shutil.rmtree(self._store.directory)
        shutil.copytree(self._snapshot, self._store.directory)
        self.kills["rollback"] += 1
        self._owe_everything_written()
        self._store.start()
