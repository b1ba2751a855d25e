"""Each feature that has no measure of its own, through each of its interfaces, at a usual size and ten times that.

A feature sets its scene for a size, and returns a trial for each interface. Every trial has a text of its own,
so that nothing that the server remembers can answer for it.
"""

import itertools
import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

from app.cli.local_stack import PEOPLE
from app.notify.links import Links
from bench import wire
from bench.figures import LINEAR, NO_SLOWER, Plan, Row, Target, interleave, require
from bench.processes import run_time, wait_until
from bench.seed import Seeder
from bench.sides import CLIENT, Arena, Steersman, call, get, page_of, path_of
from bench.texts import long_plan
from bench.traffic import Traffic, prose
from sandbox.records import Draft
from sandbox.telegram import serving

Trials = dict[str, Callable[[], float]]
_GATED = [{"name": "plan", "gate": True}, "build"]
_CHAT = 7_000_000_000


class Scene:
    def __init__(self, arena: Arena) -> None:
        self.telegram = arena.enter_context(serving())
        self.side = Steersman(
            arena,
            STEERSMAN_TELEGRAM_TOKEN=self.telegram.token,
            STEERSMAN_TELEGRAM_API_URL=self.telegram.url,
            STEERSMAN_TELEGRAM_MESSAGES_PER_MINUTE="0",
        )
        self.github, self.traffic, self.dice = arena.github, Traffic(self.side), random.Random(11)
        self._seeds, self._signed_in = itertools.count(100), self.side.sign_in()

    def link_chat(self) -> None:
        code = (
            Links(self.side.stored.chats, self.side.stored.notices)
            .new_code(PEOPLE[0], self.github.add_user(PEOPLE[0]))
            .code
        )
        self.in_chat("You act as", partial(self.telegram.say, _CHAT, f"/start {code}"))

    def plan(self, length: int) -> str:
        return long_plan(length, next(self._seeds))

    def run(self, phases: Sequence[object] = ("plan", "build")) -> str:
        """An issue in its first step."""
        self.side.start_runs([issue := self.github.add_issue(self.side.repository)], phases)
        return issue

    def by_api(self, request: bytes, holding: str) -> float:
        return wire.round_trip(self.side.ports[0], [request], holding=holding.encode())

    def by_page(self, path: str, holding: str) -> float:
        return self.by_api(wire.request("GET", path, self._signed_in), holding)

    def by_command(self, *words: str, holding: str, status: int = 0) -> float:
        elapsed, output = run_time([CLIENT, *words], self.side.client_environment, status=status)
        require(holding.encode() in output, f"`steersman {words[0]}` printed {output[:300]!r}.")
        return elapsed

    def on_github(self, issue: str, holding: str, act: Callable[[], object]) -> float:
        began = time.time()
        act()
        return 1000 * (
            self.github.wait_for_replies(issue, containing=holding, timeout=120)[0].arrived_at - began
        )

    def in_chat(self, holding: str, act: Callable[[], object]) -> float:
        began = time.time()
        act()

        def arrivals() -> list[float]:
            return [
                each.at for each in self.telegram.messages(_CHAT) if each.at >= began and holding in each.text
            ]

        wait_until(arrivals, f"{holding!r} on Telegram")
        return 1000 * (arrivals()[0] - began)

    def by_comment(self, issue: str, body: str, waiting: bytes, holding: str) -> float:
        """From its webhook to the answer to a request that is held."""
        (request,), port = self.traffic.write([Draft(issue, body, PEOPLE[0])]).requests, self.side.ports[0]
        with closing(wire.Line(port)) as held, closing(wire.Line(port)) as webhook:
            began = time.perf_counter()
            webhook.send(request)
            webhook.read()
            held.send(waiting)
            answer, elapsed = held.read(), time.perf_counter() - began
        require(holding.encode() in answer, f"{body[:40]!r} led to {answer[:400]!r}.")
        return 1000 * elapsed


def _task(scene: Scene, comments: int) -> Trials:
    def discussed() -> str:
        issue = scene.github.add_issue(scene.side.repository, body=scene.plan(60 * comments))
        bodies = [*(prose(scene.dice) for _ in range(comments - 1)), "That is all."]
        scene.github.comment_many([Draft(issue, body, PEOPLE[1]) for body in bodies])
        return issue

    return {
        "the first transition": lambda: scene.by_api(
            call("POST", discussed(), "transition", wait=55), "That is all."
        ),
        "`steersman next`": lambda: scene.by_command(
            "next", discussed(), "--wait", "2m", holding="That is all."
        ),
    }


def _summary(scene: Scene, length: int) -> Trials:
    def report(issue: str) -> float:
        request = call("POST", issue, "transition", finished=1, evidence={"summary": scene.plan(length)})
        elapsed = scene.by_api(request, '"action":"wait"')
        require(scene.side.decision(issue)["reason"] == "gate", "A summary reached no gate.")
        return elapsed

    def reported() -> str:
        report(issue := scene.run(_GATED))
        scene.github.wait_for_replies(issue, containing="/approve a-", timeout=120)
        return issue

    def pull_request() -> float:
        issue = scene.run()
        body = {"branch": f"steersman/{issue.partition('#')[2]}", "body": scene.plan(length)}
        return scene.by_api(call("POST", issue, "pull-request", **body), '"created":true')

    return {
        "reported by API": lambda: report(scene.run(_GATED)),
        "until it is on GitHub": lambda: scene.on_github(
            issue := scene.run(_GATED), "# Plan", partial(report, issue)
        ),
        "until it is on Telegram": lambda: scene.in_chat("New cursor", partial(report, scene.run(_GATED))),
        "the run's page": lambda: scene.by_page(page_of(reported()), "New cursor"),
        "`steersman status`": lambda: scene.by_command("status", reported(), holding="New cursor"),
        "as a pull request's body": pull_request,
    }


def _action(scene: Scene, length: int) -> Trials:
    def summary() -> str:
        return f"Run\n```sh\n{scene.plan(length).replace('`', '')[: length - 20]}\n```"

    def approve() -> float:
        id_ = scene.side.post(issue := scene.run(), "approvals", summary=summary())["id"]
        return scene.by_comment(issue, f"/approve {id_}", get(f"/v1/approvals/{id_}?wait=55"), '"approved"')

    return {
        "asked by API": lambda: scene.by_api(
            call("POST", scene.run(), "approvals", summary=summary()), "pending"
        ),
        "`steersman confirm`": lambda: scene.by_command(
            "confirm", scene.run(), summary(), "--no-wait", holding="a-", status=10
        ),
        "/approve to the waiting caller": approve,
    }


def _activity(scene: Scene, length: int) -> Trials:
    scene.side.post(issue := scene.run(), "activity", text=f"{scene.plan(length)}\n12 passed")
    written = scene.run()
    return {
        "posted by API": lambda: scene.by_api(
            call("POST", written, "activity", text=scene.plan(length)), "cursor"
        ),
        "read by API": partial(scene.by_api, get(f"{path_of(issue)}/activity"), "12 passed"),
        "`steersman logs`": partial(scene.by_command, "logs", issue, holding="12 passed"),
        "the run's page": partial(scene.by_page, page_of(issue), "12 passed"),
    }


def _output(scene: Scene, length: int) -> Trials:
    (text := scene.side.directory / f"output-{length}").write_text(
        scene.plan(10_000) * (length // 10_000) + "12 passed"
    )
    (file := text.with_suffix(".toml")).write_text(
        f"[[phases]]\nname = 'test'\ncommand = {json.dumps(['cat', str(text)])}"
    )

    def run() -> float:
        return scene.by_command(
            "run", scene.github.add_issue(scene.side.repository), "-f", str(file), holding="12 passed"
        )

    return {"`steersman run`, which masks and posts it": run}


def _directives(scene: Scene, lines: int) -> Trials:
    def comment() -> float:
        scene.side.post(issue := scene.run(), "checkpoint")
        quoted = "\n".join(f"> {line}" for line in scene.plan(100 * lines).splitlines())
        body = f"{quoted}\n\n{prose(scene.dice)}\n\n/skip build\n/steer Keep the old API."
        return scene.by_comment(issue, body, call("POST", issue, "checkpoint", wait=55), "Keep the old API")

    return {"its webhook to a checkpoint": comment}


def _start(scene: Scene, length: int) -> Trials:
    def comment() -> float:
        issue = scene.github.add_issue(scene.side.repository, body=scene.plan(length))
        cursor = 0
        while (page := scene.side.read(f"/v1/feed?after={cursor}&pipeline=none"))["items"]:
            cursor = page["cursor"]
        return scene.by_comment(
            issue, "/start Keep it small.", get(f"/v1/feed?after={cursor}&wait=55&pipeline=none"), issue
        )

    return {"its webhook to the feed": comment}


def _review(scene: Scene, comments: int) -> Trials:
    def review() -> float:
        pull = scene.github.add_pull_request(scene.side.repository)
        declaration = call("PUT", pull, "run", phases=["build", "ship"], on_changes_requested="build")
        scene.by_api(declaration, "build")
        scene.side.decision(pull)
        remarks = [*(prose(scene.dice) for _ in range(comments - 1)), "Rename this."]
        began = time.perf_counter()
        scene.github.review(pull, "Too slow.", by=PEOPLE[0], state="changes_requested", diff_comments=remarks)
        scene.by_api(call("POST", pull, "transition", finished=1, wait=55), "Rename this.")
        return 1000 * (time.perf_counter() - began)

    return {"its webhooks to the redone step": review}


def _among_runs(scene: Scene, runs: int) -> Trials:
    seeder = Seeder(scene.side)
    seeder.finished_runs(runs - runs // 5, ["plan"])
    seeder.paused_runs(runs // 5)
    issue = scene.github.add_issue(scene.side.repository, title="Orders come back twice")
    scene.side.start_runs([issue])
    scene.side.post(issue, "questions", question="Which database?")
    return {
        "a search by title": partial(scene.by_page, "/runs?q=orders+twice", "Orders come back twice"),
        "`steersman status`": partial(scene.by_command, "status", issue, holding="Which database?"),
    }


# The feature, what its size counts, and ten times the usual size.
_FEATURES: list[tuple[str, Callable[[Scene, int], Trials], str, int]] = [
    ("The task", _task, "comments", 100),
    ("A summary", _summary, "characters", 60_000),
    ("An action approval", _action, "characters", 8000),
    ("A step's log", _activity, "characters", 120_000),
    ("A command's output", _output, "characters", 10_000_000),
    ("Directives under a quotation", _directives, "lines", 100),
    ("/start", _start, "characters", 10_000),
    ("A review that requests changes", _review, "diff comments", 50),
]


def _rows(plan: Plan, feature: str, by_size: dict[str, Trials], targets: dict[str, Target]) -> Iterator[Row]:
    for way in next(iter(by_size.values())):
        trials = {size: each[way] for size, each in by_size.items()}
        if not plan.quick:
            for warm_up in trials.values():
                warm_up()
        yield Row(f"{feature}: {way}", "ms", interleave(plan, trials), targets.get(way, LINEAR))


def features(plan: Plan) -> Iterator[Row]:
    """The other features, through each interface, at a usual size and ten times that. GitHub answers at once."""
    with Arena() as arena:
        (scene := Scene(arena)).link_chat()
        for name, feature, unit, large in _FEATURES:
            sizes = (large, large // 10)[plan.quick :]
            yield from _rows(plan, name, {f"{size:,} {unit}": feature(scene, size) for size in sizes}, {})
    with Arena() as arena:
        by_size = {f"{size:,} runs": _among_runs(Scene(arena), size) for size in plan.sizes(5000)[::-1]}
        # One run's status has no reason to grow with the others.
        yield from _rows(plan, "Among many runs", by_size, {"`steersman status`": NO_SLOWER})
