"""What can be checked without GitHub: the settings and the store."""

from collections.abc import Iterator

from app.cli.disk import full_disk
from app.cli.doctor.catch_up import transitions
from app.cli.doctor.finding import Finding, fail, ok, span, warn
from app.cli.doctor.in_force import in_force_findings
from app.cli.doctor.writes import write_findings
from app.cli.preflight import misplaced_rules
from app.core.messages import some
from app.core.model.inputs import IssueKey
from app.core.text.units import counted
from app.notify.channels import flaw
from app.notify.reach import Reach
from app.service.startup import check_store
from app.settings import Settings
from app.settings.loading import gather, strangers
from app.store.census import installations
from app.store.errors import StoreError, StoreUnfit, StoreUnreachable
from app.store.fitness import Fitness
from app.store.issues import Issues
from app.store.server import ServerState
from app.store.store import Store
from app.store.tokens import Tokens

_SLOW_BACKLOG = 30


def settings_findings(settings: Settings) -> Iterator[Finding]:
    yield from in_force_findings(settings)
    if problem := misplaced_rules(settings):
        yield fail("settings", "A settings file is ignored.", problem)
    for name in strangers(gather()):
        yield warn("settings", f"{name} is not a setting, and is ignored.", "Correct or remove it.")


def store_findings(settings: Settings, store: Store, *, test_notice: bool) -> Iterator[Finding]:
    unchecked = "Workers, holds, the backlog, stored tokens and notices were not checked."
    if settings.has_private_store and (fault := full_disk(settings.data_dir)):
        yield fail("disk", "The store cannot write, so no directive is taken and no step starts.", fault)
    try:
        fitness = check_store(settings)
        progress = store.server.progress()
        which = "The private store" if settings.has_private_store else "The store at REDIS_URL"
        yield ok("store", f"{which} answers, and has format {progress.format}.")
        yield _persistence(fitness)
        yield _workers(store.server)
        yield from transitions(progress, store.reads)
        yield _backlog(store)
        yield from _outbox(store)
        yield from write_findings(store)
        yield _set_aside(store)
        yield _tokens(settings, store.tokens)
        reach = Reach(settings, store.chats, store.notices, store.directory.rosters)
        yield _notices(settings, reach.describe())
        if test_notice:
            yield from _test_notices(reach)
    except (StoreUnreachable, StoreUnfit) as error:
        yield fail("store", unchecked, str(error))
    except StoreError as error:
        yield fail(
            "store",
            f"It refuses our scripts or writes: {error}.",
            "Check its memory, its disk and REDIS_URL.",
        )


def _persistence(fitness: Fitness) -> Finding:
    if fitness.durable:
        return ok("persistence", "Every write is on disk before it is acknowledged.")
    return warn(
        "persistence",
        "The store may forget what it acknowledged, so every run goes on hold whenever it restarts.",
        "Set `appendonly yes` and `appendfsync always` on it, and allow CONFIG GET.",
    )


def _workers(server: ServerState) -> Finding:
    if count := server.live_workers():
        return ok("workers", f"{count} live.")
    return fail(
        "workers",
        "No server worker is live, so no directive is applied.",
        "Start `steersman-server up` or `steersman-server worker`.",
    )


def _backlog(store: Store) -> Finding:
    issues, age = store.intake.backlog()
    unsent = f"{counted(store.outbox.size(), 'write')} to GitHub waiting"
    if age < _SLOW_BACKLOG:
        return ok("backlog", f"{counted(issues, 'issue')} with unread deliveries; {unsent}.")
    return fail(
        "backlog",
        f"Deliveries for {counted(issues, 'issue')} have been unread for up to {span(age)}; those answer `syncing`.",
        "Start `steersman-server worker`, or read the running one's log.",
    )


def _outbox(store: Store) -> Iterator[Finding]:
    outbox, causes = store.outbox, []
    lanes = installations(store.connection)
    if throttled := [str(installation) for installation, blocked in lanes.items() if blocked]:
        causes.append(f"GitHub has told installation {', '.join(throttled)} to wait.")
    if failing := outbox.failing():
        causes.append(f"GitHub keeps failing {counted(failing, 'call')}.")
    if causes and (waiting := outbox.awaiting_permission()):
        causes.append(
            f"Until a permission check gets through, `syncing` holds {_named(store.issues, waiting)}."
        )
    if causes:
        yield warn(
            "outbox", " ".join(causes), "It is tried again by itself. The server's log has GitHub's answers."
        )


def _named(issues: Issues, keys: list[IssueKey]) -> str:
    snapshots = {key: issues.load(key) for key in keys}
    return some(
        (f"{it.repository.name}#{key.number}" if it else str(key) for key, it in snapshots.items()), 10
    )


def _set_aside(store: Store) -> Finding:
    troubled = store.intake.set_aside()
    if not troubled:
        return ok("set aside", "Nothing.")
    inputs = counted(sum(troubled.values()), "input")
    return fail(
        "set aside",
        f"{inputs} could not be applied, and `syncing` holds {_named(store.issues, list(troubled))}.",
        "The server's log has the cause. Then run `steersman-server replay`, or add --discard to drop them.",
    )


def _tokens(settings: Settings, tokens: Tokens) -> Finding:
    stored = len(tokens.all())
    if settings.api_token:
        return ok("API token", f"STEERSMAN_API_TOKEN, and {counted(stored, 'stored token')}.")
    if stored:
        return ok("API token", f"{counted(stored, 'stored token')}.")
    return fail(
        "API token",
        "There is none, so no orchestrator can call.",
        "Run `steersman-server tokens create NAME`, or set STEERSMAN_API_TOKEN.",
    )


def _notices(settings: Settings, reach: str) -> Finding:
    channels = settings.rulebook.channels
    if flawed := [name for name, channel in channels.items() if flaw(channel.url.get_secret_value())]:
        return warn("notices", reach, f"Correct or remove in the settings file: {', '.join(flawed)}.")
    return Finding("note", "notices", reach)


def _test_notices(reach: Reach) -> Iterator[Finding]:
    outcomes = reach.send_test_notice()
    if not outcomes:
        yield fail(
            "test notice", "There is nowhere to send it.", "Add a channel, or link someone's Telegram."
        )
    for outcome, sent in outcomes.items():
        if sent:
            yield ok("test notice", outcome)
        else:
            yield fail("test notice", outcome, "Check that destination's address and token.")
