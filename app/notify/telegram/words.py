"""What the chat says for itself, as Telegram's HTML. Verdicts come worded from the core."""

from html import escape

from app.core import DECLARED, VERBS
from app.notify.telegram.markup import code
from app.store.chats import Farewell

NOT_LINKED = (
    "This Telegram account is not linked to a GitHub account. Get a code from the web inbox, or from whoever "
    "runs the server (<code>steersman-server telegram link LOGIN</code>), and send <code>/start CODE</code>."
)
BAD_CODE = "That code is wrong, used, not your newest, or more than ten minutes old. Get a new one."
UNLINKED = "Unlinked. You get no more notices here."
FORWARDED = "Forwarded messages never act. Type it yourself."
EDITED = "Edits never act. Send it as a new message."
QUOTED = "A directive in code or in a quotation does not act. Send it as plain text."
ONLY_TEXT = "Only text is read here, so nothing changed."
NOT_UNDERSTOOD = "Nothing changed. To answer a question, reply to its message. /help lists the commands."
# The same for a repository that does not exist, so that it gives nothing away.
OUT_OF_SIGHT = "That is not an issue that you may steer. /status lists the runs that you may."
NO_SUCH_REQUEST = "Nothing that waits for you has that id. /queue shows what does."
UNKNOWN_BUTTON = "That button no longer works. /queue shows what is waiting."
CONFIRMATION_OVER = "Nothing changed: that was already decided, or is more than ten minutes old."
KEPT = "Nothing changed."
NO_RUNS = "No run that you may steer is under way."
NO_RUN_YET = "No run has started on this issue, so check its number."
GITHUB_IS_DOWN = (
    "GitHub does not answer, so your access cannot be checked and nothing changed. Try again soon."
)
CALLS_ARE_SHORT = (
    "GitHub allows few more calls for now, and they are kept for directives, which still work. "
    "To look at runs, use the web inbox or try again later."
)
WENT_WRONG = "Something went wrong on the server. /status shows where the run stands."
ONE_AT_A_TIME = (
    "In a message for several issues or repositories, only a plain /pause acts, with or without <code>all</code>. "
    "Send one message for each."
)
SEND_AS_A_REPLY = "Send it as a reply to this message."
LOOK_FIRST = "Nothing changed yet. This is what waits:"

CONFIRM = {
    "abort": ("Abort {}? The agent stops until a person resumes.", "Abort"),
    "cancel": ("Cancel the run on {}? That ends it for good.", "Cancel the run"),
    "resume": ("{} was closed. Go on with its run anyway?", "Resume"),
}
_OWN = {
    "queue": "Show what waits for you.",
    "status": "Show where a run stands, or list the runs.",
    "help": "Show this list.",
    "unlink": "Untie this Telegram account from your GitHub account.",
}
MENU = _OWN | {verb: DECLARED[verb].summary.replace("`", "") for verb in sorted(VERBS) if verb not in _OWN}


def linked(login: str) -> str:
    return f"You act as <code>{login}</code> here, and hear of what waits for you. /help lists the commands."


def already_linked(login: str) -> str:
    return f"This Telegram account is linked to <code>{login}</code>. To use another code, /unlink first."


def farewell(ended: Farewell) -> str:
    over = f"You no longer act as <code>{ended.login}</code> here, and get no more notices"
    if ended.how == "unlinked":
        return f"{over}: the link was ended in the web inbox or on the server."
    return (
        f"{over}: another Telegram account has been linked in this one's place. If that was not you, "
        "unlink it now on the web inbox's Notices page, or tell whoever runs the server."
    )


def unknown_command(command: str, verb: str) -> str:
    return (
        f"{code(command)} is not a command, so nothing changed. /help lists them. "
        f"If you meant it as text, reply again with {code(f'/{verb} {command}')}."
    )


def _usage(verb: str) -> str:
    arguments = DECLARED[verb].usage.removeprefix(f"/{verb}")
    return f"<code>{escape(f'/{verb} acme/api#42{arguments}')}</code>"


def name_the_issue(verb: str) -> str:
    return f"Nothing changed. Name the issue, as in {_usage(verb)}, or send this as a reply to a message about it."


def name_the_repository(verb: str) -> str:
    return f"Nothing changed. Name the repository, as in {code(f'/{verb} all acme/api')}."


def all_stands_alone(verb: str, repository: str) -> str:
    return (
        f"Nothing changed. Send {code(f'/{verb} all {repository}')} as a message by itself, "
        "with any note after a colon."
    )


def no_run_in(verb: str) -> str:
    return (
        "Nothing changed: no run that you may steer is known in that repository. "
        f"Check its name, or name one of its issues, as in {code(f'/{verb} all acme/api#42')}."
    )


def help_() -> str:
    lines = [f"{f'/{verb}' if verb in _OWN else _usage(verb)} {escape(text)}" for verb, text in MENU.items()]
    return "\n".join([*lines, "", "Leave out the issue when you give an id, or reply to a message about it."])
