"""The certificate of the manager's page."""

from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from werkzeug.serving import make_ssl_devcert

from livegate.access.members_settings import MembersConfig
from livegate.access.store import create_private
from livegate.web.settings import ManagerConfig


def certificate_files(config: ManagerConfig, members: MembersConfig) -> tuple[Path | None, Path | None]:
    """The certificate and its key. Where TLS is needed and none is given, a self-signed one is made once."""
    if config.cert_file or not config.uses_tls:
        return config.cert_file, config.key_file
    base = members.store.with_suffix(".tls")
    cert_file, key_file = Path(f"{base}.crt"), Path(f"{base}.key")
    for path in (cert_file, key_file):
        create_private(path)
    if not (cert_file.stat().st_size and key_file.stat().st_size):
        make_ssl_devcert(str(base), next(iter(config.names), "localhost"))
    return cert_file, key_file


def fingerprint(cert_file: Path) -> str:
    """As a browser shows it."""
    return x509.load_pem_x509_certificate(cert_file.read_bytes()).fingerprint(SHA256()).hex()
