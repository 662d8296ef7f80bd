"""Telling URLs from paths, and keeping their secrets out of sight."""

import re

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+(?=://)", re.IGNORECASE)
# Up to the last @, because people type passwords with @, / and # in them unescaped.
_PASSWORD = re.compile(r"(://[^:/]*):.*@", re.DOTALL)
# Many IP cameras take their password in the query or the path.
_PARAMETER = re.compile(r"((?:pass[a-z]*|pas|pwd?|psw|token|secret|key|auth|signature)=)[^&]*", re.IGNORECASE)


def scheme(text: str) -> str:
    """The URL's scheme in lower case, or "" for a path."""
    found = _SCHEME.match(text)
    return found.group().lower() if found else ""


def redact(text: str) -> str:
    """A URL less its password. A path stays as it is."""
    if "://" not in text:
        return text
    return _PASSWORD.sub(r"\1@", _PARAMETER.sub(r"\1***", _drop_userinfo_password(text)))


def _drop_userinfo_password(text: str) -> str:
    """First, so that a password such as `key=1` is not taken for a parameter that swallows the host."""
    return re.sub(r"(://[^:/]*):[^/]*@", r"\1@", text, count=1)
