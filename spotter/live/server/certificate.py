"""HTTPS: the user's certificate, or a self-signed one that is kept, so that phones accept it only once."""

import ipaddress
import logging
import os
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from spotter.errors import SpotterError

log = logging.getLogger(__name__)

_LIFE = timedelta(days=390)  # Apple's systems refuse certificates that last over 398 days.
_RENEW = timedelta(days=30)  # Replaced at the start, rather than expiring in the middle of a long run.


def secure(cert: Path, key: Path | None) -> tuple[ssl.SSLContext, list[str]]:
    """A server's context, and the names that its certificate is for."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        certificate = x509.load_pem_x509_certificate(cert.read_bytes())
        (key or cert).stat()  # OpenSSL would not say which file is missing.
        context.load_cert_chain(cert, key, password="")
    except (ValueError, ssl.SSLError):
        files = f"{cert} and {key}" if key else cert
        raise SpotterError(f"{files}: not a PEM certificate with its own, unencrypted key") from None
    log.info("the certificate's SHA-256 is %s", certificate.fingerprint(hashes.SHA256()).hex(":").upper())
    return context, _names(certificate)


def own_certificate(names: list[str]) -> Path:
    """A file with a certificate for `names` and its key, which only this user can read."""
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "spotter"
    path = folder / "certificate.pem"
    names = [name.encode("idna").decode() for name in dict.fromkeys(names)]
    try:
        kept = x509.load_pem_x509_certificate(path.read_bytes())
        if set(names) <= set(_names(kept)) and kept.not_valid_after_utc > datetime.now(UTC) + _RENEW:
            return path
    except (FileNotFoundError, ValueError):
        pass
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(_self_signed(names))
    return Path(file.name).replace(path)


def _names(certificate: x509.Certificate) -> list[str]:
    return [
        str(name.value)
        for extension in certificate.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
    ]


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _self_signed(names: list[str]) -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "spotter")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))  # A phone's clock may be behind.
        .not_valid_after(now + _LIFE)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, names)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + private
