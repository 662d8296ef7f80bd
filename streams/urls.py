"""Telling URLs from paths, and keeping their secrets out of sight."""

import re

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+(?=://)", re.IGNORECASE)
# A host, and the start of its parameters. An @ further on is then in a value, and ends no password.
_HOST_AND_PARAMETERS = re.compile(r"([^/?#@]*@)*((\[[^]]*\]|[^/?#@:]+)(:\d+)?/[^@]*[?=]|[^/?#@:]+\?)")
_HIDDEN = "***"


def scheme(text: str) -> str:
    """The URL's scheme in lower case, or "" for a path."""
    found = _SCHEME.match(text)
    return found.group().lower() if found else ""


def redact(text: str) -> str:
    """A URL's host and path, less all that may be a secret. A path on disk stays as it is.

    That is the user information, the query, the fragment, parameters in the path, and an RTMP stream key.
    """
    start, mark, rest = text.partition("://")
    if not mark:
        return text
    if plain := _HOST_AND_PARAMETERS.match(rest):
        rest = rest[plain.start(2) :]
    elif re.search(r"@.*\?.*@", rest, re.DOTALL):  # Either @ may be the one that ends the password.
        rest = _HIDDEN
    else:  # Up to the last @, because people type passwords with @, / and # in them unescaped.
        rest = rest.rpartition("@")[2]
    rest = re.sub(r"([?#=;&]).*", rf"\1{_HIDDEN}", rest, count=1, flags=re.DOTALL)
    if start.lower().endswith(("rtmp", "rtmps")):  # The key is the last level, or all after the first.
        rest = re.sub(r"^([^/]*/([^/ ]*/)?).+", rf"\1{_HIDDEN}", rest, flags=re.DOTALL)
    return start + mark + rest
