"""A real store on a loopback port, set up as someone else might have."""

import contextlib
import datetime
import ipaddress
import socket
import subprocess

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from app.cli.local_stack import free_port
from app.cli.private_store import find_program
from tests.support.waiting import eventually

PASSWORD = "store-password"


@contextlib.contextmanager
def _running(folder, port, *options):
    log = folder / "outside.log"
    words = [find_program(), "--bind", "127.0.0.1", "--dir", folder, "--save", "", "--logfile", log, *options]

    def listens():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, words)), stdin=subprocess.DEVNULL) as process:
        try:
            eventually(listens)
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def plain_store(folder, *options):
    """Gives its URL."""
    port = free_port()
    with _running(folder, port, "--port", port, *options):
        yield f"redis://127.0.0.1:{port}"


@contextlib.contextmanager
def tls_store(folder, *options):
    """Only TLS, with a password. Gives its URL, and leaves its self-signed certificate in `certificate.pem`."""
    port, (certificate, key) = free_port(), _self_signed(folder)
    tls = (
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        key,
        "--tls-auth-clients",
        "no",
    )
    with _running(folder, port, "--port", 0, *tls, "--requirepass", PASSWORD, *options):
        yield f"rediss://:{PASSWORD}@127.0.0.1:{port}"


def _self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "store")])
    day, address = datetime.timedelta(days=1), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, files = serialization.Encoding.PEM, (folder / "certificate.pem", folder / "key.pem")
    files[0].write_bytes(certificate.public_bytes(pem))
    files[1].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return files
