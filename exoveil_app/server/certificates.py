"""A self-signed certificate, so that a team's links and cookies never cross a network in clear.

No authority vouches for it, so a browser asks once whether to trust it. Its fingerprint is how
people know that it is this server's, and it is kept so that the fingerprint stays the same.
"""

import socket
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from streamlit import get_option

from exoveil_app import settings
from exoveil_app.server import addresses
from exoveil_app.storage import private
from exoveil_core import InputError

CERTIFICATE_FILE, KEY_FILE = "certificate.pem", "certificate.key"
LASTS = timedelta(days=820)  # Apple's systems refuse more than 825
RENEWED_WITHIN = timedelta(days=30)


def own(host: str | None) -> tuple[Path, Path]:
    """The certificate's file and its key's. `host` is a name or address that it must bear."""
    required = [_name(host)] if host else []
    if not _still_serves(required):
        here = ["localhost", "127.0.0.1", socket.gethostname(), addresses.on_the_network()]
        try:
            _make(list(dict.fromkeys([*required, *map(_name, here)])))
        except OSError as error:
            raise InputError(
                f"Cannot keep a certificate in {settings.home()}: {error.strerror}. "
                "Give one with --certificate and --key."
            ) from error
    return settings.home() / CERTIFICATE_FILE, settings.home() / KEY_FILE


def fingerprint() -> str | None:
    """SHA-256, as browsers show it. None unless this server uses a certificate that it made."""
    in_use = get_option("server.sslCertFile") == str(settings.home() / CERTIFICATE_FILE)
    kept = _kept() if in_use else None
    return kept.fingerprint(SHA256()).hex(":").upper() if kept else None


def _kept() -> x509.Certificate | None:
    try:
        return x509.load_pem_x509_certificate((settings.home() / CERTIFICATE_FILE).read_bytes())
    except (OSError, ValueError):
        return None


def _still_serves(required: list[x509.GeneralName]) -> bool:
    if not (private.read(KEY_FILE) and (kept := _kept())):
        return False
    names = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    is_fresh = kept.not_valid_after_utc > datetime.now(UTC) + RENEWED_WITHIN
    return is_fresh and set(required) <= set(names)


def _make(names: list[x509.GeneralName]) -> None:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "ExoVeil")])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))  # for a visitor whose clock is slow
        .not_valid_after(now + LASTS)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, SHA256())
    )
    (settings.home() / CERTIFICATE_FILE).unlink(missing_ok=True)  # never beside another's key
    private.write(KEY_FILE, key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    private.write(CERTIFICATE_FILE, certificate.public_bytes(Encoding.PEM))


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())
