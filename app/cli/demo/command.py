import contextlib
import logging
import signal
import sys
import time

import click

from app.cli.demo import pipeline as toys
from app.cli.demo.conversation import Conversation
from app.cli.demo.pipeline import Pipeline
from app.cli.demo.screen import Screen, has_terminal
from app.cli.demo.stage import ENDING_SIGNALS, PEOPLE, Stage, set_stage
from app.cli.demo.thread import IssueThread
from app.cli.errors import Unreachable
from sandbox import SandboxError

REPOSITORY = "acme/api"
ISSUE = f"{REPOSITORY}#42"
# Each stops for a person in its own way, so that the inbox has something in it.
OTHER_ISSUES = {43: toys.migration, 44: toys.upgrade, 45: toys.flaky_test}
YOU = PEOPLE[0]
BEAT = 0.9
STEP_SECONDS = 10


@click.command("demo")
def command() -> None:
    """Try Steersman offline, against a stand-in for GitHub.

    It uses none of your settings, and leaves nothing behind.
    """
    screen = Screen()
    logging.getLogger("steersman").disabled = True  # the pipelines would report the server's end
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    screen.narrate(
        "**Steersman demo.** The server, its worker, its store and the client library are the real ones. "
        "GitHub is a stand-in on this machine, and the agent is a toy."
    )
    try:
        with set_stage(REPOSITORY) as stage, contextlib.closing(screen):
            _perform(stage, screen)
    except (KeyboardInterrupt, EOFError):
        with contextlib.suppress(OSError):  # the terminal may be what went away
            click.echo("\nThe demo has stopped, and its files are gone.")
    except TimeoutError as error:
        raise Unreachable(f"The demo got stuck: {error}.") from None


def _perform(stage: Stage, screen: Screen) -> None:
    beat = BEAT if sys.stdout.isatty() else 0
    with IssueThread(stage.github, stage.add_issue(ISSUE), screen) as thread:

        def report(text: str) -> None:
            time.sleep(beat / 2)  # lets the reaction to what moved the pipeline be shown first
            thread.show_news()
            screen.say("pipeline", text)

        pipeline = Pipeline(stage.client(), ISSUE, toys.rate_limiter, report)
        screen.narrate(f"A pipeline starts on **{ISSUE}**: plan, implement, review, ship.")
        Conversation(stage.github, ISSUE, pipeline, thread, screen, beat).play()
        if not has_terminal():
            screen.narrate("Run this in a terminal to comment yourself, and to open the web inbox.")
            return
        _fill_inbox(stage)
        _invite(stage, screen)
        pipeline.step_seconds, pipeline.idle_seconds = STEP_SECONDS, STEP_SECONDS
        _take_comments(stage, screen, thread)


def _fill_inbox(stage: Stage) -> None:
    for number, agent in OTHER_ISSUES.items():
        other = Pipeline(stage.client(), stage.add_issue(f"{REPOSITORY}#{number}"), agent, lambda _: None)
        other.step_seconds = 0.5
        other.start()


def _invite(stage: Stage, screen: Screen) -> None:
    screen.narrate(
        f"**Your turn.** The pipeline keeps going, and what you type is a comment from {YOU}. Try:"
    )
    screen.print()
    for example in ("/redo plan", "/steer use small commits", "/pause, then /resume", "/status or /help"):
        screen.print(f"  {click.style(example, bold=True)}")
    screen.narrate(f"Three other runs wait for you in the inbox: sign in as {YOU}. Ctrl-C ends the demo.")
    screen.print()
    for name, url in (("Web inbox", f"{stage.url}/"), ("Issue page", stage.github.issue_url(ISSUE))):
        screen.print(f"  {name:11}{click.style(url, underline=True)}")
    screen.print()


def _take_comments(stage: Stage, screen: Screen, thread: IssueThread) -> None:
    prompt = f"{YOU}> "
    while True:
        typed = screen.ask(prompt)
        screen.wipe(prompt + typed)
        if typed.strip():
            try:
                stage.github.comment(ISSUE, typed, by=YOU)
            except SandboxError as error:
                screen.narrate(f"The stand-in refused that comment: {error}")
            thread.show_news()
