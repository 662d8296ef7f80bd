"""Telling URLs from paths, and keeping their secrets out of sight."""

import re

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+(?=://)", re.IGNORECASE)
# Up to the last @, because people type passwords with @, / and # in them unescaped.
_PASSWORD = re.compile(r"^([^:/]*):.*@", re.DOTALL)
# Many IP cameras take their password in the query or the path.
_PARAMETER = re.compile(r"((?:pass[a-z]*|pas|pwd?|psw|token|secret|key|auth|signature)=)[^&]*", re.IGNORECASE)


def scheme(text: str) -> str:
    """The URL's scheme in lower case, or "" for a path."""
    found = _SCHEME.match(text)
    return found.group().lower() if found else ""


def redact(text: str) -> str:
    """A URL less its password. A path stays as it is."""
    start, mark, rest = text.partition("://")
    # A parameter's value may hold an @ too, so the search for the last one ends where the first begins.
    secret = _PARAMETER.search(rest, len(re.split("[/?]", rest)[0]))
    cut = secret.start() if secret else len(rest)
    return start + mark + _PASSWORD.sub(r"\1@", rest[:cut]) + _PARAMETER.sub(r"\1***", rest[cut:])
