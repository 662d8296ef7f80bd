"""Whom a TLS client trusts."""

import ssl
from pathlib import Path


def client_context(ca: str | Path | None = None) -> ssl.SSLContext:
    """Trusts the authorities in the PEM file `ca`, or else those of the system and of `SSL_CERT_FILE`."""
    context = ssl.create_default_context(cafile=ca)
    # From Python 3.13 the default also refuses an authority made by a plain `openssl req -x509`.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
