"""The flags of the viewer and of any other server. Only the standard library, so that `--help` is quick."""

import argparse

VIEWER_PORT = 8470
TOKEN_VARIABLE = "SPOTTER_TOKEN"


def add_access_flags(parser: argparse.ArgumentParser, port: int) -> None:
    group = parser.add_argument_group("who may connect")
    group.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="listen here; any address but loopback, such as 0.0.0.0, brings HTTPS and a token",
    )
    group.add_argument("--port", type=int, help=f"listen on this port (default: {port}; 0: any free one)")
    group.add_argument("--token", help=f"what clients must show (default: ${TOKEN_VARIABLE}, or a new one)")
    group.add_argument("--cert", metavar="FILE", help="a PEM certificate, in place of spotter's own")
    group.add_argument("--key", metavar="FILE", help="the certificate's private key")
    group.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let pages from this site, such as https://ar.example.org, connect; may be repeated",
    )
    parser.set_defaults(usual_port=port)


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("viewer and reading")
    group.add_argument("--view", action="store_true", help="show the live view in a web browser")
    group.add_argument("--no-open", action="store_true", help="serve the view, but start no browser")
    group.add_argument(
        "--include",
        action="append",
        default=[],
        metavar="EXTRAS",
        help="add to each spot, with commas between: text, words, millimetres, mesh, pose",
    )
    group.add_argument(
        "--intrinsics",
        metavar="FX,FY,CX,CY",
        help="the camera's focal lengths and centre in pixels, for pose",
    )
    add_access_flags(parser, VIEWER_PORT)
