"""The toy repository, its issues, and what the scripted agent makes of each."""

from dataclasses import dataclass, field

PIPELINE = """\
repository = "{repository}"
workspace = true
budget = 10
on_changes_requested = "implement"
allow = ["python3 -m unittest*"]

[[phases]]
name = "plan"
agent = {agent}
prompt = "Write a plan for the task. Change no files."
gate = true

[[phases]]
name = "implement"
agent = {agent}
prompt = "Carry out the approved plan."

[[phases]]
name = "test"
command = "python3 -m unittest"
on_failure = {{ goto = "implement", max = 3 }}

[[phases]]
name = "publish"
pull_request = true
"""
_ORDERS = """\
def list_orders(rows):
    return {}
"""
_TEST = """\
import unittest

from orders import list_orders


class Orders(unittest.TestCase):
    def test_{}(self):
        self.assertEqual(list_orders([{}]), [7])
"""
FILES = {
    ".gitignore": "__pycache__/\n",
    "orders.py": _ORDERS.format('[row["order"] for row in rows]'),
    "test_orders.py": _TEST.format("an_order_is_listed", '{"order": 7}'),
}


@dataclass(frozen=True)
class Task:
    title: str
    body: str
    plan: tuple[str, ...]
    files: dict[str, str]
    # A line of the plan gives way to another once somebody has used the word.
    second_thoughts: dict[str, tuple[int, str]] = field(default_factory=dict)
    question: tuple[str, list[str]] | None = None
    # `allow` does not cover it.
    command: str | None = None


TASKS = {
    40: Task(
        title="Move the job queue to a database",
        body="Jobs are lost at each restart.",
        plan=("Keep jobs in a table.", "Take each in a transaction."),
        files={"jobs.sql": "CREATE TABLE jobs (id INTEGER PRIMARY KEY, payload TEXT);\n"},
        question=("Which database should the job queue move to?", ["Postgres", "SQLite"]),
    ),
    41: Task(
        title="Stop accepting TLS 1.0",
        body="The audit asks for TLS 1.2 or newer.",
        plan=("Raise the lowest version to TLS 1.2.", "Tell the two customers who still use TLS 1.0."),
        files={"tls.py": "import ssl\n\nLOWEST = ssl.TLSVersion.TLSv1_2\n"},
    ),
    42: Task(
        title="Orders come back twice",
        body="An order with two parcels is listed once for each.",
        plan=(
            "List each order once in `list_orders`, and test that.",
            "Remove the v1 API, whose clients count the rows.",
            "Migrate the saved reports, which hold the duplicates.",
        ),
        files={
            "orders.py": _ORDERS.format('list(dict.fromkeys(row["order"] for row in rows))'),
            "test_parcels.py": _TEST.format("it_is_listed_once", '{"order": 7}, {"order": 7}'),
            "migrate.py": 'print("The saved reports are migrated.")\n',
        },
        second_thoughts={"v1": (1, "Leave the v1 API as it is.")},
        command="python3 migrate.py",
    ),
}
