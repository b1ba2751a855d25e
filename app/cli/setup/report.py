"""The last words in the terminal: where things stand, and what to do next."""

import sys

import click

from app.cli.setup.conversion import CreatedApp, is_answer_kept
from app.cli.setup.wizard import Wizard
from app.github.registered_app import RegisteredApp
from app.settings import load_settings
from steersman.cli import own_command

_AGAIN = "To go on from here, run `steersman-server setup` with no options, or `script/server` in a checkout."


def report_saved(wizard: Wizard) -> None:
    saved, app = wizard.saved_app, wizard.app
    click.echo(f"\nThe App is created. Its credentials are in {saved.path}, which only you can read.")
    if saved.former:
        click.echo(f"The former App's are in {saved.former}. The file's other lines are kept.")
    if isinstance(app, CreatedApp) and not app.webhook_secret:
        click.echo(
            "GitHub made no webhook secret. Copy STEERSMAN_WEBHOOK_SECRET from there to the App's page."
        )
    if caveat := wizard.wrong_owner():
        click.echo(caveat)


def report_unfinished(wizard: Wizard) -> None:
    if wizard.app:
        report_saved(wizard)
        click.echo(f"Set-up is not finished: you have not said who may steer. {_AGAIN}")
    elif is_answer_kept(wizard.site.data_dir):
        click.echo(
            f"\nSet-up is not finished: the App's key is kept, but cannot be saved in {wizard.saved_app.path}. "
            f"Mend that. {_AGAIN}"
        )
    elif wizard.holds_unsaved_key:
        click.echo(
            f"\nSet-up is not finished: the App's key could not be saved in {wizard.saved_app.path}, and is lost. "
            f"Delete that App at {wizard.registration.apps_url}, mend the folder, and run `steersman-server setup` again."
        )
    elif wizard.progress.code:
        click.echo(
            f"\nSet-up is not finished: the App's key has not arrived, and GitHub keeps it for an hour. {_AGAIN}"
        )
    else:
        click.echo(
            f"\nSet-up is not finished: no App has been saved. {_AGAIN} Tabs that are open will work again."
        )


def report_finished(wizard: Wizard, app: RegisteredApp) -> None:
    report_saved(wizard)
    settings, path = load_settings(), wizard.saved_app.path
    listed = settings.policy_for(()).authorized_users
    click.echo(
        f"Who may steer: {', '.join(sorted(listed)) or 'nobody, until you set STEERSMAN_AUTHORIZED_USERS'}"
    )
    if wizard.allowlist and listed != wizard.allowlist:
        click.echo("The environment, .env or the settings file overrides the list that you just gave.")
    if not settings.serves(app.owner.id):
        click.echo(
            f"STEERSMAN_OWNERS leaves out {app.owner.login}, whose id is {app.owner.id}. Add it there."
        )
    if not wizard.wrong_owner() and (caveat := wizard.locked_out(listed)):
        click.echo(caveat)
    # Output that is not a terminal may be a log.
    shown = settings.api_token if sys.stdout.isatty() else None
    token = shown.get_secret_value() if shown else f"<STEERSMAN_API_TOKEN in {path}>"
    click.echo(
        f"\n1. Install it on your repositories: {app.install_url}"
        "\n2. Keep the server running. `script/server` starts it now; otherwise run `steersman-server up`."
        f"\n3. In another terminal, in a checkout of your project, run: {own_command()} init"
        "\n\nOn another machine, or as another user, set these first:"
        f"\n\n    export STEERSMAN_URL={settings.public_url or settings.local_url}"
        f"\n    export STEERSMAN_TOKEN={token}\n"
    )
