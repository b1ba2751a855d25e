import logging
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import click
from werkzeug.serving import make_server

from app.cli.errors import Misconfigured
from app.cli.preflight import listen
from app.cli.setup.pages import Wizard
from app.cli.setup.registration import Registration
from app.cli.setup.saved_app import SavedApp
from app.settings import Site, load_settings, load_site, values
from app.settings.files import read_variables
from app.settings.loading import APP_VARIABLES, KEY_PATH, gather

AN_APP = {*APP_VARIABLES, KEY_PATH}


def _checked(read: Callable[[str], str]) -> Callable[[str], str]:
    def check(typed: str) -> str:
        try:
            return read(typed.strip()) if typed.strip() else ""
        except ValueError as error:
            raise click.BadParameter(f"That {error}.") from None

    return check


def _api_url(typed: str) -> str:
    url = urlsplit(values.web_url(typed))
    host = str(url.hostname).removeprefix("www.").removeprefix("api.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{url.scheme}://{url.netloc}/api/v3"


PUBLIC_URL = _checked(values.public_url)
ORGANIZATION = _checked(values.shaped(r"[A-Za-z0-9_-]+", "is not an organisation's name, such as acme"))


@click.command("setup")
@click.option("--public-url", type=PUBLIC_URL, metavar="URL", help="Where GitHub can reach this server.")
@click.option("--org", type=ORGANIZATION, metavar="NAME", help="The organisation that will own the App.")
@click.option(
    "--enterprise", type=_checked(_api_url), metavar="URL", help="Your Enterprise Server's address."
)
@click.option("--wake-actions", is_flag=True, help="Add `actions: write`, to wake parked workflows.")
@click.option("--replace", is_flag=True, help="Create an App although one is saved. Its file is kept.")
@click.option("--if-missing", is_flag=True, help="Do nothing if there is an App already.")
def command(
    public_url: str | None,
    org: str | None,
    enterprise: str | None,
    wake_actions: bool,
    replace: bool,
    if_missing: bool,
) -> None:
    """Create the GitHub App, in your browser."""
    site = load_site()
    if AN_APP & gather().keys():
        if if_missing:
            return
        _refuse_to_hide_the_app(site, replace)

    public_url = site.public_url if public_url is None else public_url
    if sys.stdin.isatty():
        if org is None:
            org = _ask("Organisation that owns your repositories (Enter for your own account)", ORGANIZATION)
        if public_url is None:
            public_url = _ask("Public URL of this server (Enter for none: slower, but it works)", PUBLIC_URL)
    site = site.model_copy(
        update={"public_url": public_url or None, "github_api_url": enterprise or site.github_api_url}
    )

    saved_app = SavedApp(site)
    saved_app.check_writable()
    wizard = Wizard(Registration(site, org or None, wake_actions), saved_app)
    try:
        _serve(wizard, site)
    finally:
        _report(wizard, site)


def _refuse_to_hide_the_app(site: Site, replace: bool) -> None:
    outside = read_variables(Path(".env")) | dict(os.environ)
    if names := sorted(name for name in AN_APP if outside.get(name, "").strip()):
        raise Misconfigured(
            f"{names[0]} is set in the environment or .env, and would override a new App's. Remove it first."
        )
    if not replace:
        raise Misconfigured(
            f"An App is already saved in {SavedApp(site).path}. "
            "Run `steersman-server up` to use it, or add --replace to create another."
        )


def _ask(question: str, read: Callable[[str], str]) -> str:
    answer: str = click.prompt(question, default="", show_default=False, value_proc=read)
    return answer


def _serve(wizard: Wizard, site: Site) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its access log would show the secrets in our URLs
    with listen(site) as listener:
        host = listener.getsockname()[0]
        server = make_server(host, site.port, wizard.application(), threaded=True, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    click.echo(f"Open this link to create the App. It works once.\n\n    {site.local_url}{wizard.path}\n")
    click.echo(f"From another machine, forward the port first: ssh -L {site.port}:127.0.0.1:{site.port} HOST")
    try:
        wizard.finished.wait()
    finally:
        server.shutdown()
        server.server_close()


def _report(wizard: Wizard, site: Site) -> None:
    if not wizard.created:
        return
    saved = wizard.saved_app
    click.echo(f"\nThe App is created. Its credentials are in {saved.path}, which only you can read.")
    if saved.former:
        click.echo(f"The former App's are in {saved.former}.")
    if not wizard.created.webhook_secret:
        click.echo(
            "GitHub made no webhook secret. Copy STEERSMAN_WEBHOOK_SECRET from there to the App's page."
        )
    listed = load_settings().policy_for(()).authorized_users
    click.echo(
        f"Who may steer: {', '.join(sorted(listed)) or 'nobody, until you set STEERSMAN_AUTHORIZED_USERS'}"
    )
    if wizard.allowlist and listed != wizard.allowlist:
        click.echo("The environment, .env or the settings file overrides the list that you just gave.")
    # Output that is not a terminal may be a log.
    token = saved.api_token if sys.stdout.isatty() else f"<STEERSMAN_API_TOKEN in {saved.path}>"
    click.echo(
        f"\n1. Install it on your repositories: {wizard.created.install_url}"
        "\n2. Keep the server running: `steersman-server up`, or `script/server` in a checkout"
        "\n3. Give your orchestrator its address and token:"
        f"\n\n    export STEERSMAN_URL={site.public_url or site.local_url}"
        f"\n    export STEERSMAN_TOKEN={token}\n"
    )
