"""The `steersman` command. Hooks start it at every tool call, so a command imports only what it needs."""

import gc
import io
import sys

from steersman import __version__
from steersman.errors import Aborted, BadInput, Parked, SteersmanError, Unreachable

# name: (module, function, summary). The function takes the remaining arguments and returns the exit code.
COMMANDS = {
    "init": ("steersman.cli.init", "init", "Write a pipeline file that takes an issue to a pull request"),
    "run": ("steersman.cli.pipelines", "run", "Run a pipeline file's commands on one issue"),
    "work": ("steersman.cli.pipelines", "work", "Pick up every run of a pipeline that can move"),
    "action": ("steersman.cli.action", "action", "`run`, for the GitHub Action: a parked run ends the job"),
    "next": ("steersman.cli.steps", "next_step", "Finish a step and learn what happens next"),
    "status": ("steersman.cli.status", "status", "Show where a run stands, and all that it asks of people"),
    "state": ("steersman.cli.steps", "state", "Show an issue's state, as JSON"),
    "logs": ("steersman.cli.logs", "logs", "Show what a step is doing, or did"),
    "events": ("steersman.cli.steps", "events", "Show an issue's audit trail"),
    "queue": ("steersman.cli.queue", "queue", "Show what waits on whom"),
    "checkpoint": ("steersman.cli.steps", "checkpoint", "Inside a step: continue, hold or stop?"),
    "ask": ("steersman.cli.stops", "ask", "Ask a person a question"),
    "confirm": ("steersman.cli.stops", "confirm", "Ask a person for leave to do one thing, once"),
    "escalate": ("steersman.cli.stops", "escalate", "Park the run until a person's /resume"),
    "flag": ("steersman.cli.stops", "flag", "Ask for a look, without stopping"),
    "wait": ("steersman.cli.stops", "wait", "Put the run to sleep until a time"),
    "link": ("steersman.cli.steps", "link", "Let directives on a pull request reach the run"),
    "report": ("steersman.cli.steps", "report_step", "Inside `run`: report cost, evidence or the next phase"),
    "hook": ("steersman.agents.hook", "main", "Install or remove the hooks for Claude Code or Codex"),
    "mcp": ("steersman.agents.mcp_command", "main", "Serve steering to an MCP client, on standard input"),
}

# Scripts depend on these numbers.
OK, FAILED, USAGE = 0, SteersmanError.exit_code, BadInput.exit_code
WAIT, ABORT, DONE, UNREACHABLE = Parked.exit_code, Aborted.exit_code, 12, Unreachable.exit_code
INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or [""]
    if name not in COMMANDS:
        return _no_command(name)
    module, function, _ = COMMANDS[name]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code: int = getattr(_load(module, whole_process=arguments is None), function)(rest)
        sys.stdout.flush()
    except SteersmanError as error:
        say(error)
        return error.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        import os

        # Otherwise Python fails again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    return code


def say(message: object) -> None:
    """A line for the person watching. Standard output is kept for results."""
    from steersman.text import plain

    sys.stderr.write(f"steersman: {plain(message)}\n")


def own_command() -> str:
    """What to type to run this program, which is not on the PATH when it came with `script/server`."""
    import shlex
    import shutil
    from pathlib import Path

    ours, found = Path(sys.executable).with_name("steersman"), shutil.which("steersman")
    return "steersman" if not ours.exists() or (found and ours.samefile(found)) else shlex.quote(str(ours))


def _load(module: str, *, whole_process: bool) -> object:
    if not whole_process:
        return __import__(module, fromlist=["*"])
    # Imports leave no garbage, and searching them for some, now and at exit, is a tenth of a short command.
    gc.disable()
    loaded = __import__(module, fromlist=["*"])
    gc.freeze()
    gc.enable()
    return loaded


def _no_command(typed: str) -> int:
    if typed == "--version":
        print(f"steersman {__version__}")
        return OK
    if typed in ("", "-h", "--help", "help"):
        listing = "".join(f"  {name:<12}{summary}\n" for name, (_, _, summary) in COMMANDS.items())
        print(
            f"usage: steersman COMMAND [--help]\n\n{listing}\n"
            "Unless you set the server up on this machine, set STEERSMAN_URL and STEERSMAN_TOKEN first.",
            file=sys.stdout if typed else sys.stderr,
        )
        return OK if typed else USAGE
    from difflib import get_close_matches

    guess = get_close_matches(typed, COMMANDS, n=1) or ["--help"]
    say(f"There is no command {typed!r}. Try `steersman {guess[0]}`.")
    return USAGE
