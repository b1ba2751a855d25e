"""Which outside stores are taken, and what is said of the others. The stores are real."""

import pytest
from redis import Redis

from app.cli.local_stack import free_port
from app.service.startup import check_store, prepare
from app.settings import load_settings
from app.store import fitness
from app.store.errors import StoreUnfit
from app.store.store import Store
from tests.support.outside_store import PASSWORD, plain_store, tls_store

UNVERIFIED = {"STEERSMAN_REDIS_VERIFY_CERTIFICATE": "false"}


@pytest.fixture
def settings(stack):
    return lambda url, **variables: load_settings(stack.environment | {"REDIS_URL": url} | variables)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tls")


@pytest.fixture(scope="module")
def tls_url(folder):
    with tls_store(folder) as url:
        yield url


def refusal(settings, check=prepare):
    with pytest.raises(StoreUnfit) as refused:
        check(settings)
    return str(refused.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--rename-command EVALSHA hidden", "unknown command"),
        ("--user default on nopass ~* &* +@all -@scripting", "evalsha"),
        ("--user default on nopass ~* resetchannels +@all", "channel"),
        ("--user default on nopass ~steersman:meta &* +@all", "key"),
        ("--user default on nopass ~* &* +@all -info", "info"),
    ],
)
@pytest.mark.parametrize("check", [prepare, check_store])
def test_a_store_that_forbids_what_scripts_need_is_refused_untouched(
    tmp_path, settings, options, cause, check
):
    with plain_store(tmp_path, *options.split()) as url:
        said = refusal(settings(url), check)

        assert Redis.from_url(url).dbsize() == 0
    assert cause in said.removesuffix(fitness.SUPPORTED)
    assert "Redis 7.0 or newer, or Valkey" in said


def test_a_cluster_is_refused(tmp_path, settings):
    with plain_store(tmp_path, "--cluster-enabled", "yes", "--cluster-port", free_port()) as url:
        assert refusal(settings(url)) == f"The store at REDIS_URL is in cluster mode. {fitness.SUPPORTED}"


def test_a_replica_is_refused(tmp_path, settings):
    with plain_store(tmp_path) as primary:
        (tmp_path / "replica").mkdir()
        with plain_store(tmp_path / "replica", "--replicaof", "127.0.0.1", primary.rpartition(":")[2]) as url:
            assert fitness.SUPPORTED in refusal(settings(url))


@pytest.mark.parametrize("command", [pytest.param("web", marks=pytest.mark.slow), "worker"])
def test_a_process_does_not_start_on_such_a_store(tmp_path, new_stack, command):
    with plain_store(tmp_path, "--rename-command", "EVALSHA", "") as url:
        refused = new_stack(REDIS_URL=url).command(command)

    assert (refused.returncode, fitness.SUPPORTED in refused.stderr) == (78, True)


@pytest.mark.slow
@pytest.mark.parametrize("variables", [{}, {"DYNO": "web.1"}, {"STEERSMAN_REDIS_VERIFY_CERTIFICATE": ""}])
def test_a_self_signed_certificate_is_refused_unless_asked_for(settings, tls_url, variables):
    said = refusal(settings(tls_url, **variables))

    assert "STEERSMAN_REDIS_VERIFY_CERTIFICATE=false" in said
    assert PASSWORD not in said


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "database"), [("", 0), ("/2", 2), ("?db=3&ssl_cert_reqs=required", 3)])
def test_verification_can_be_turned_off_and_the_urls_options_stay(settings, tls_url, ending, database):
    prepare(asked := settings(tls_url + ending, **UNVERIFIED))

    assert int(Store(asked).connection.redis.client_info()["db"]) == database


@pytest.mark.slow
def test_a_named_certificate_is_trusted_only_for_its_own_host(settings, tls_url, folder):
    trusted = f"{tls_url}?ssl_ca_certs={folder / 'certificate.pem'}"

    prepare(settings(trusted))

    assert "mismatch" in refusal(settings(trusted.replace("127.0.0.1", "localhost")))


@pytest.mark.slow
def test_a_connection_that_the_host_closed_while_idle_costs_no_request(settings, tls_url):
    store = Store(settings(tls_url, **UNVERIFIED))
    store.server.progress()
    host = Redis.from_url(tls_url, ssl_cert_reqs="none")

    assert host.client_kill_filter(_id=store.connection.redis.client_id()) == 1
    host.ping()

    assert store.server.progress().format


def test_the_setting_changes_no_other_kind_of_address(settings):
    for url in ("redis://127.0.0.1:6379", "unix:///run/store.sock"):
        assert settings(url, **UNVERIFIED).redis_url == url
