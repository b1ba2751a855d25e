import contextlib
import signal
import sys

import click

from app.cli.demo.conversation import LABEL, Conversation
from app.cli.demo.project import TASKS
from app.cli.demo.screen import Screen, has_terminal
from app.cli.demo.stage import ENDING_SIGNALS, PEOPLE, REPOSITORY, Stage, set_stage
from app.cli.demo.thread import IssueThread
from app.core import VERBS, read_comment
from sandbox import SandboxError

*OTHER_ISSUES, ISSUE = (f"{REPOSITORY}#{number}" for number in TASKS)
YOU = PEOPLE[0]
BEAT = 0.9
# Leaves time to type a `/pause` or a `/steer` while the agent works.
SLOW_PACE = 3
_EXAMPLES = {
    "/redo plan use small commits": "undoes the change, and plans again",
    "/pause, /resume, /steer TEXT, /abort": "while the agent works",
    "/status, /help": "at any time",
    "review TEXT, merge": "GitHub's buttons on the pull request",
}


@click.command("demo")
def command() -> None:
    """Try Steersman offline, from a labelled issue to a pull request.

    It uses none of your settings, and leaves nothing behind.
    """
    screen = Screen()
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    screen.narrate(
        "**Steersman demo.** The server, `steersman work` and the git repository are real. "
        "GitHub is a stand-in on this machine, and the agent follows a script."
    )
    try:
        with set_stage() as stage, contextlib.closing(screen), IssueThread(stage, ISSUE, screen) as thread:
            _perform(stage, screen, thread)
    except (KeyboardInterrupt, EOFError):
        with contextlib.suppress(OSError):  # the terminal may be what went away
            click.echo("\nThe demo has stopped, and its files are gone.")


def _perform(stage: Stage, screen: Screen, thread: IssueThread) -> None:
    beat = BEAT if sys.stdout.isatty() else 0
    stage.set_pace(beat / 2)
    Conversation(stage, thread, screen, beat).play()
    if not has_terminal():
        screen.narrate("Run this in a terminal to comment yourself, and to open the web inbox.")
        return
    stage.set_pace(SLOW_PACE)
    for issue in OTHER_ISSUES:
        stage.github.label(issue, LABEL, by=YOU)
    _invite(stage, screen)
    prompt = f"{YOU}> "
    while True:
        typed = screen.ask(prompt)
        screen.wipe(prompt + typed)
        try:
            remark = _act(stage, thread, typed.strip())
        except SandboxError as error:
            remark = f"The stand-in for GitHub refused that: {error}"
        thread.show_news()
        if remark:
            screen.narrate(remark)


def _invite(stage: Stage, screen: Screen) -> None:
    screen.narrate(f"**Your turn.** What you type is a comment from {YOU}. Try:")
    screen.print()
    for example, effect in _EXAMPLES.items():
        screen.print(f"  {click.style(example.ljust(38), bold=True)}{effect}")
    screen.narrate(f"Two more runs will ask for you in the inbox: sign in as {YOU}. Ctrl-C ends the demo.")
    screen.print()
    for name, url in (("Web inbox", f"{stage.url}/"), ("Issue page", stage.github.issue_url(ISSUE))):
        screen.print(f"  {name:13}{click.style(url, underline=True)}")
    screen.print(f"  {'Its commits':13}git -C {stage.origin} log --all --stat")
    screen.print()


def _act(stage: Stage, thread: IssueThread, typed: str) -> str | None:
    """Do it on GitHub. Returns what must be said because nobody else will."""
    verb, _, words = typed.removeprefix("/").partition(" ")
    match verb.lower(), words:
        case "", "":
            return None
        case "quit" | "exit", "":
            raise EOFError
        case ("review", _) | ("merge", ""):
            return _press(stage, thread, verb.lower(), words)
    stage.github.comment(ISSUE, typed, by=YOU)
    if any(reading.verb and not reading.miss for reading in read_comment(typed, VERBS)):
        return None
    return "That holds no directive. `/help` lists them."


def _press(stage: Stage, thread: IssueThread, button: str, words: str) -> str | None:
    pulls = [each for each in thread.pull_requests() if each.state == "open"]
    if not pulls:
        return (
            "No pull request is open. `/status` says where the run stands, and `/start TEXT` begins another."
        )
    if button == "review":
        stage.github.review(pulls[-1].name, words, by=YOU, state="changes_requested")
        return None
    stage.github.merge(pulls[-1].name, by=YOU)
    return f"You have merged **{pulls[-1].name}**, which closes the issue. `/start TEXT` begins another run."
