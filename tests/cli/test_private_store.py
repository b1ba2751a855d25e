import stat

import redis

from app.cli.private_store import PrivateStore


def test_what_was_acknowledged_outlives_a_crash(tmp_path):
    with PrivateStore(tmp_path) as store:
        redis.from_url(store.url).set("paused", "yes")
        store.kill()
        assert not store.answers()
        store.start()
        assert redis.from_url(store.url).get("paused") == b"yes"


def test_the_store_is_its_owners_alone_and_forgets_nothing(tmp_path):
    promised = {"port": "0", "appendfsync": "always", "maxmemory-policy": "noeviction"}
    with PrivateStore(tmp_path) as store:
        assert redis.from_url(store.url).config_get(*promised) == promised
        assert stat.S_IMODE(store.directory.stat().st_mode) == 0o700
        assert stat.S_IMODE(store.socket.stat().st_mode) == 0o600
