"""`spotter cameras`."""

import argparse
import json
import logging
from dataclasses import asdict

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="one JSON object a camera")


def run(args: argparse.Namespace) -> int:
    from streams.cameras import list_cameras

    cameras = list_cameras()
    for camera in cameras:
        print(json.dumps(asdict(camera)) if args.json else f"{camera.number}\t{camera.name}\t{camera.device}")
    if not cameras:
        log.info("no camera found; `spotter watch LIBRARY browser` uses a web browser's")
    return 0
