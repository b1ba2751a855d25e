"""The Heroku steps of the docs, as far as they go without Heroku. GitHub is a stand-in; the store is real."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from app.store import keys
from tests.cli.shell import CHECKOUT, Shell, eventually
from tests.support.outside_store import PASSWORD, tls_store
from tests.web.inbox.visitor import Visitor

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

# Heroku's store hides CONFIG, drops idle connections and limits their number.
HOSTED = ("--rename-command", "CONFIG", "", "--appendonly", "yes", "--timeout", 300, "--maxclients", 40)


@pytest.fixture(scope="module")
def slug(tmp_path_factory):
    """What the Python buildpack makes: the pushed files, and in them a Python with `requirements.txt` installed."""
    folder = tmp_path_factory.mktemp("heroku") / "app"
    ignored = [line.strip("/") for line in (CHECKOUT / ".gitignore").read_text().split()]
    shutil.copytree(CHECKOUT, folder, ignore=shutil.ignore_patterns(".git", *ignored))
    python = folder / ".heroku/python"
    for words in (
        [sys.executable, "-m", "uv", "venv", "--seed", "--python", sys.executable, python],
        [python / "bin/pip", "install", "-r", "requirements.txt", "--no-input", "--no-compile"],
    ):
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture
def hosted(tmp_path, slug, new_stack):
    """A stack that has started nothing, a shell with a dyno's variables, and a client of the store."""
    (slug / "steersman.toml").write_text('[repositories."acme/api"]\nauthorized_users = ["maya", "sam"]\n')
    with tls_store(tmp_path, *HOSTED) as url:
        stack = new_stack(
            REDIS_URL=url,
            DYNO="run.1",
            HOME=str(slug),
            PYTHONPATH=str(slug),
            PATH=f"{slug}/.heroku/python/bin:/usr/bin:/bin",
            STEERSMAN_DATA_DIR=None,
            STEERSMAN_AUTHORIZED_USERS="maya",
            STEERSMAN_SETTINGS_FILE="steersman.toml",
            # Where DYNO is set, the default is every address.
            STEERSMAN_HOST="127.0.0.1",
        )
        shell = Shell(slug, **stack.environment)
        shell.url = stack.url
        try:
            yield stack, shell, Redis.from_url(url, ssl_cert_reqs="none")
        finally:
            shell.close()


def procfile(slug):
    return dict(line.split(": ", 1) for line in (slug / "Procfile").read_text().splitlines())


def test_no_process_starts_until_the_certificate_is_accepted(slug, hosted):
    _, shell, _ = hosted

    for command in (*procfile(slug).values(), "steersman-server hold"):
        refused = shell.run(*command.split())

        assert refused.returncode == 78
        assert "set STEERSMAN_REDIS_VERIFY_CERTIFICATE=false" in refused.output
        assert PASSWORD not in refused.output


def test_the_procfiles_processes_and_one_off_commands_work(slug, hosted, tmp_path):
    stack, shell, redis = hosted
    shell.variables["STEERSMAN_REDIS_VERIFY_CERTIFICATE"] = "false"
    dynos = [shell.start(*command.split(), DYNO=f"{name}.1") for name, command in procfile(slug).items()]
    stack.github.deliver_to(f"{stack.url}/webhook")
    eventually(shell.is_ready, lambda: "".join(dyno.output for dyno in dynos))
    eventually(lambda: not stack.call("GET", "/readyz").json.get("catching_up"))

    issue = stack.add_issue(stack.add_repository("acme/api"))
    issue.transition()
    asked = issue.ask("Which table?")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(issue.question, asked["id"], wait=60)
        eventually(lambda: redis.pubsub_numsub(keys.CHANGES)[0][1])
        stack.github.comment(issue.name, f"/answer {asked['id']} users", by="sam")
        assert waiting.result()["value"] == "users"
    assert "Nothing is waiting" in Visitor(stack).sign_in("maya").text

    for words in (
        ["tokens", "create", "ci"],
        ["backup", tmp_path / "saved"],
        ["hold"],
        ["release"],
        ["doctor"],
    ):
        done = shell.run("steersman-server", *words)
        assert done.returncode == 0, done.output
    assert redis.info()["rejected_connections"] == 0

    for dyno in dynos:
        dyno.terminate()
        assert dyno.wait(30) == 0
        assert PASSWORD not in dyno.output
    restored = shell.run("steersman-server", "restore", "--replace", tmp_path / "saved")
    assert restored.returncode == 0, restored.output
