"""The subcommands. Each is a module with `configure(parser)` and `run(args) -> int`."""

from importlib import import_module

from spotter.cli.parser import Parser

COMMANDS = {
    "demo": "see it work on a bundled sample",
    "index": "add PDFs, images and folders to a library",
    "learn": "make a document from a camera, a video or photographs of its pages",
    "remove": "take documents out of a library",
    "info": "describe a library",
    "check": "verify every checksum of a library",
    "locate": "find the pages in still images",
    "pin": "attach text, pictures, videos, sounds or a PDF's answers to pages",
    "pins": "list what is attached to pages",
    "unpin": "take pins off pages",
    "watch": "follow the pages in cameras, videos and streams",
    "cameras": "list the cameras of this machine",
    "serve": "answer queries from thin clients over HTTP and MQTT",
    "find": "list every place where a logo, stamp or figure occurs",
    "eval": "score recorded clips against a manifest",
    "compare": "set evaluation reports side by side",
    "benchmark": "compare several methods on a folder of documents and a manifest",
    "simulate": "make clips of a library's pages, with their manifest",
}


def parser_for(command: str) -> Parser:
    parser = Parser(prog=f"spotter {command}", description=COMMANDS[command])
    import_module(f"spotter.cli.{command}").configure(parser)
    parser.add_argument("--config", metavar="FILE", help="settings in TOML; a flag wins over the file")
    return parser
