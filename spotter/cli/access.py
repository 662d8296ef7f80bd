"""From the flags of a server to who may reach it."""

import argparse
import os
import re
import secrets
from pathlib import Path

from spotter.errors import UsageError
from spotter.live.server import TOKEN_VARIABLE
from spotter.live.server.access import Access, origin_of
from spotter.live.server.addresses import is_loopback

_TOKEN = re.compile(r"[\w.~+/=-]{8,200}", re.ASCII)  # Fits a header and a cookie; too long to guess by hand.


def _origin_flag(text: str) -> str:
    if origin := origin_of(text):
        return origin
    raise UsageError(f"--allow-origin {text}: give a scheme and a host, such as https://ar.example.org")


def access_from(args: argparse.Namespace, for_browser: bool = False) -> Access:
    """A token from the environment is never printed. One on the command line is in plain sight already."""
    host = args.host.strip("[]") or "0.0.0.0"
    network = not is_loopback(host)
    token = args.token or os.environ.get(TOKEN_VARIABLE) or None
    if token and not _TOKEN.fullmatch(token):
        raise UsageError("the token must be 8 to 200 letters, digits or characters of . ~ + / = - _")
    if args.key and not args.cert:
        raise UsageError("--key needs --cert")
    if args.port is not None and not 0 <= args.port <= 65535:
        raise UsageError(f"--port is {args.port}, but must be from 0 to 65535")
    return Access(
        host=host,
        port=args.usual_port if args.port is None else args.port,
        insist=args.port is not None,
        token=token or (secrets.token_urlsafe(16) if network else None),
        prints_token=(network and not token) or (for_browser and bool(args.token)),
        https=network or bool(args.cert),
        cert=Path(args.cert) if args.cert else None,
        key=Path(args.key) if args.key else None,
        origins=frozenset(map(_origin_flag, args.allow_origin)),
    )
