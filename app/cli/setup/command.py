import os
from pathlib import Path

import click

from app.cli.errors import Misconfigured, Unreachable, unusable
from app.cli.preflight import listen
from app.cli.setup.answers import ENTERPRISE, ORGANIZATION, PUBLIC_URL, Answers
from app.cli.setup.progress import Progress
from app.cli.setup.registration import look_up
from app.cli.setup.report import report_finished, report_unfinished
from app.cli.setup.saved_app import SavedApp
from app.cli.setup.serving import serve
from app.cli.setup.wizard import Wizard
from app.github.errors import GitHubError
from app.settings import Site, load_settings, load_site
from app.settings.files import read_variables
from app.settings.loading import APP_VARIABLES, KEY_PATH

AN_APP = {*APP_VARIABLES, KEY_PATH}


@click.command("setup", short_help="Create the GitHub App in your browser.")
@click.option("--public-url", type=PUBLIC_URL, metavar="URL", help="Where GitHub can reach this server.")
@click.option("--org", type=ORGANIZATION, metavar="NAME", help="The organisation that will own the App.")
@click.option("--enterprise", type=ENTERPRISE, metavar="URL", help="Your Enterprise Server's address.")
@click.option("--wake-actions", is_flag=True, help="Add `actions: write`, to wake parked workflows.")
@click.option("--replace", is_flag=True, help="Create an App although one is saved. Its file is kept.")
@click.option("--start-over", is_flag=True, help="Forget an unfinished set-up and its answers.")
@click.option("--if-missing", is_flag=True, help="Do nothing if there is a working App already.")
def command(
    public_url: str | None,
    org: str | None,
    enterprise: str | None,
    wake_actions: bool,
    replace: bool,
    start_over: bool,
    if_missing: bool,
) -> None:
    """Create the GitHub App in your browser, or go on with an unfinished set-up."""
    site = load_site()
    outside = read_variables(Path(".env")) | dict(os.environ)
    if names := sorted(name for name in AN_APP if outside.get(name, "").strip()):
        if if_missing:
            return
        raise Misconfigured(
            f"{names[0]} is set in the environment or .env, and would override a new App's. Remove it first."
        )
    given = Answers(
        organization=org, public_url=public_url, api_url=enterprise or None, wake_actions=wake_actions or None
    )
    try:
        if start_over:
            Progress.forget(site.data_dir)
        if progress := _left_to_do(site, given, replace and not if_missing, if_missing):
            _run(site, progress)
    except OSError as error:
        raise unusable(
            site.data_dir,
            f"{site.data_dir} cannot be written: {error.strerror}. Set STEERSMAN_DATA_DIR to a folder of yours.",
        ) from None


def _left_to_do(site: Site, given: Answers, replace: bool, if_missing: bool) -> Progress | None:
    saved, last = SavedApp(site.data_dir), Progress.load(site.data_dir)
    saved_id = saved.get("APP_ID")

    def lacks_allowlist() -> bool:
        return not (saved.get("AUTHORIZED_USERS") or load_settings().everyone_listed)

    if saved_id and if_missing and not lacks_allowlist():
        _remind(site, last, saved_id)
        return None
    # The same --replace, typed again, goes on with its App. After a first set-up it asks for another.
    if last and not last.listed and (last.replaces or not (replace and saved_id)):
        if not given.contradict(last.answers):
            click.echo("Going on with the unfinished set-up. To begin again instead, add --start-over.")
            return last
        if last.code:
            raise Misconfigured(
                "An unfinished set-up has made an App with other options. "
                "Leave them out to go on with it, or add --replace --start-over to create another."
            )
    if replace or not saved_id:
        return Progress(answers=given.completed(site), replaces=saved_id)
    if lacks_allowlist():
        return Progress(answers=Answers(public_url=site.public_url))
    if _remind(site, last, saved_id):
        return None
    raise Misconfigured(
        f"An App is already saved in {saved.path}. "
        "Run `steersman-server up` to use it, or add --replace to create another."
    )


def _remind(site: Site, last: Progress | None, saved_id: str) -> bool:
    """The last words may have gone with their terminal, so they are repeated until the App is installed."""
    if last is None:
        return False
    if not last.has_made(saved_id):
        click.echo("The App's replacement is not finished. Run `steersman-server setup` to go on with it.")
        return True
    try:
        app, _ = look_up(load_settings())
    except GitHubError:
        return False  # the server can start without GitHub
    if app.installations_count:
        Progress.forget(site.data_dir)
        return False
    report_finished(Wizard(site, last, app), app)
    return True


def _run(site: Site, progress: Progress) -> None:
    wizard = Wizard(site, progress)
    if progress.has_made(wizard.saved_app.get("APP_ID")):
        try:
            wizard.app, public = look_up(load_settings())
        except GitHubError as error:
            raise Unreachable(
                f"Set-up is not finished, and the saved App cannot be looked up. {error}. Try again. "
                "If the App has been deleted, run `steersman-server setup --replace --start-over`."
            ) from None
        progress.public = progress.public if public is None else public
    with listen(site) as listener:
        wizard.save()  # GitHub hands the key over once, so this also shows beforehand that it can be saved
        stopped_by = serve(wizard, listener)
    if wizard.app and progress.listed:
        report_finished(wizard, wizard.app)
    else:
        report_unfinished(wizard)
    if stopped_by:
        raise SystemExit(128 + stopped_by)
