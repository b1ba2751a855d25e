"""What the scripted agent does with a prompt. Like a real one, it learns of people only from that."""

import os
import re
from pathlib import Path

from app.cli.demo.project import TASKS, Task
from sandbox.agent import Turn

_SCRIPT = """\
from types import SimpleNamespace

from app.cli.demo.agent import take_turn

take_turn(SimpleNamespace(**globals()), pace={pace})
"""
_FROM_A_PERSON = re.compile(
    r"\[BEGIN (\S+): (?!answer to )[^\n]*, from operator @(\S+)\]\n(.*?)\n\[END \1\]", re.DOTALL
)


def script(pace: float) -> str:
    """For `sandbox.agent`. The agent thinks for `pace` seconds before each tool."""
    return _SCRIPT.format(pace=pace)


def take_turn(turn: Turn, pace: float) -> None:
    """After an interruption it is called again, and goes on from what it remembers of the step."""
    number = int(os.environ["STEERSMAN_ISSUE"].rpartition("#")[2])
    done = turn.memory.setdefault(os.environ["STEERSMAN_STEP"], {})
    wishes = {" ".join(text.split()): login for _, login, text in _FROM_A_PERSON.findall(turn.prompt)}
    for wish, login in wishes.items():
        if wish not in done.setdefault("heard", []):
            turn.say(f"My prompt quotes {login}: “{wish}”")
            done["heard"].append(wish)
    if os.environ["STEERSMAN_PHASE"] == "plan":
        _plan(turn, TASKS[number], wishes, pace)
    else:
        _implement(turn, number, wishes, done, pace)


def _plan(turn: Turn, task: Task, wishes: dict[str, str], pace: float) -> None:
    turn.think(pace)
    turn.tool(Path("orders.py").read_text, ask=False, kind="read", title="Read orders.py")
    if task.question and not turn.memory.get("answer"):
        turn.memory["answer"] = turn.ask(*task.question)
    turn.think(pace)
    steps = [*([f"Use {turn.memory['answer']}."] if turn.memory.get("answer") else []), *task.plan]
    for wish, login in wishes.items():
        if word := next((each for each in task.second_thoughts if each in wish.lower()), None):
            place, line = task.second_thoughts[word]
            steps[place] = line
        else:
            steps.append(f"As {login} asks: {wish}")
    turn.spend(0.12)
    turn.say("\n".join(f"{place}. {step}" for place, step in enumerate(steps, 1)))


def _implement(turn: Turn, number: int, wishes: dict[str, str], done: dict[str, object], pace: float) -> None:
    task = TASKS[number]
    # After a review its files are there. After a redo of the plan they are gone.
    if "owed" not in done:
        done["owed"] = None if all(map(os.path.exists, task.files)) else task.command
    notes = "".join(f"- {line}\n" for line in (task.title, *wishes))
    for path, text in (task.files | {f"changes/{number}.md": notes}).items():
        if not Path(path).exists() or Path(path).read_text() != text:
            turn.think(pace)
            turn.write(path, text)
    if "a person has refused" in turn.prompt:
        turn.say("I may not run that, so I leave it to you.")
    elif done["owed"]:
        turn.run(str(done["owed"]))
    done["owed"] = None
    turn.think(pace)
    turn.spend(0.31)
    turn.say(f"The plan is carried out, and noted in changes/{number}.md.")
