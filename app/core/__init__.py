"""The rules. Values in, values out: no clock, store, network or framework.

This is the core's face: the rules that `decide` can apply for an orchestrator or a person, and what a surface needs
to prepare them. Beside it, `decide`, `receive`, `catch_up`, `messages`, `model`, `present` and `text` are public.
"""

from app.core.answers.json_schema import violation
from app.core.answers.types import Shape, WrongAnswer, read_answer
from app.core.comments.parse import read_comment
from app.core.comments.scope import is_for_all
from app.core.directives import access
from app.core.directives.dispatch import VERBS, Act, obey_person
from app.core.directives.membership import teams_of_run
from app.core.directives.pause import CLOSING
from app.core.directives.registry import DECLARED
from app.core.directives.reviews import remarks_known
from app.core.directives.sequence import bare_stop, is_stop, split
from app.core.requests.escalations import declare_wait, escalate, flag
from app.core.requests.merge import merge_known
from app.core.requests.obstacles import Obstacle
from app.core.requests.questions import ask, form_named, read_question
from app.core.runs.lifecycle import put_run
from app.core.runs.links import give_up_pull_request, link_pull_request
from app.core.runs.publishing import may_publish, published
from app.core.runs.status import is_unfinished
from app.core.steps import activity
from app.core.steps.checkpoints import checkpoint, confirm, heartbeat, read_approval
from app.core.steps.transition import transition

__all__ = [
    "CLOSING",
    "DECLARED",
    "VERBS",
    "Act",
    "Obstacle",
    "Shape",
    "WrongAnswer",
    "access",
    "activity",
    "ask",
    "bare_stop",
    "checkpoint",
    "confirm",
    "declare_wait",
    "escalate",
    "flag",
    "form_named",
    "give_up_pull_request",
    "heartbeat",
    "is_for_all",
    "is_stop",
    "is_unfinished",
    "link_pull_request",
    "may_publish",
    "merge_known",
    "obey_person",
    "published",
    "put_run",
    "read_answer",
    "read_approval",
    "read_comment",
    "read_question",
    "remarks_known",
    "split",
    "teams_of_run",
    "transition",
    "violation",
]
