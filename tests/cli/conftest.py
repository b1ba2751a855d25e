import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from sandbox import Sandbox
from tests.cli.shell import Shell


@pytest.fixture(scope="session")
def pem():
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


@pytest.fixture
def variables(tmp_path, pem):
    return {
        "STEERSMAN_APP_ID": "42",
        "STEERSMAN_PRIVATE_KEY": pem,
        "STEERSMAN_WEBHOOK_SECRET": "hush-hush",
        "STEERSMAN_DATA_DIR": str(tmp_path),
    }


@pytest.fixture
def github():
    with Sandbox.start() as sandbox:
        yield sandbox


@pytest.fixture
def shell(tmp_path, github):
    shell = Shell(tmp_path, STEERSMAN_GITHUB_API_URL=github.environment()["STEERSMAN_GITHUB_API_URL"])
    yield shell
    shell.close()
