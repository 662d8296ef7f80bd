"""Builds a watch from the command line's flags, and runs it until it ends or is stopped."""

import argparse
import gc
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from spotter.core.outputs import Kind, check_outputs
from spotter.core.paths import writable
from spotter.core.wording import did_you_mean
from spotter.errors import SpotterError, UsageError
from spotter.library import Library
from spotter.live.feed import Feed, paths_for
from spotter.live.loop import run_until_stopped
from spotter.live.pins.layers import Layers
from spotter.live.sink import Sink
from spotter.live.sinks.jsonl import RESULTS, JsonLines
from spotter.live.watcher import Watcher
from spotter.session import Spotter, warm_up
from spotter.stills import STILLS
from streams.errors import StreamError
from streams.opening import local_path
from streams.source import Source
from streams.urls import redact

log = logging.getLogger(__name__)


def run_watch(
    library: Library,
    sources: Sequence[Source],
    names: Sequence[str],
    args: argparse.Namespace,
    more: Sequence[Sink] = (),
) -> int:
    """The exit status."""
    sinks: list[Sink] = []
    describe, pointer = None, False
    if args.include or args.intrinsics:
        from spotter.reading.extras import enricher, includes_pointer

        describe = enricher(library, args.include, args.intrinsics)
        pointer = includes_pointer(args.include)
    watcher = Watcher(partial(Spotter, library, args.settings), sinks, describe)
    for place, source in enumerate(sources):
        feed = watcher.add(source, names[place] if place < len(names) else None)
        if pointer:
            feed.pointer_askers.add("--include")
    _check_outputs(watcher.feeds, args)
    sinks += [*more, *_sinks(library, args)]
    if not _any_usable(sources):
        return 1
    warm_up(library)
    gc.freeze()  # Going through all that numba has loaded would stall a frame now and then, and the exit.
    run_until_stopped(watcher.run(), watcher.stop)
    for feed in watcher.feeds:
        if dropped := feed.source.dropped:
            log.info("%s: %d of %d frames dropped", feed.source.label, dropped, dropped + feed.frames)
    return 1 if watcher.errors else 0


def _any_usable(sources: Sequence[Source]) -> bool:
    """With nothing to watch, say why before compiling, connecting or emptying an output."""
    errors = []
    for source in sources:
        try:
            source.check()
            return True
        except StreamError as error:
            errors.append(error)
    for failure in errors:
        log.error("%s", failure)
    return False


def _check_outputs(feeds: Sequence[Feed], args: argparse.Namespace) -> None:
    for path in (args.jsonl, args.record, args.capture, args.chapters):
        if path and "://" in path:
            raise UsageError(f"{redact(path)}: an output must be a file")
    outputs = [(Path(args.jsonl), RESULTS)] if args.jsonl not in (None, "-") else []
    if args.record is not None:
        from spotter.live.sinks.recorder import RECORDING
        from streams.writer import container_for

        try:
            container_for(args.record)
        except StreamError as error:
            raise UsageError(str(error)) from None
        outputs += [(path, RECORDING) for path in paths_for(args.record, feeds).values()]
    outputs += _lesson_outputs(feeds, args)
    given = [local_path(feed.source.label) for feed in feeds] + [
        args.config,
        args.mqtt_ca,
        args.cert,
        args.key,
    ]
    inputs = [Path(path) for path in given if path]
    for folder in list(filter(Path.is_dir, inputs)):
        inputs += [folder / path.name for path, _ in outputs if path.suffix.lower() in STILLS.suffixes]
    check_outputs(outputs, inputs, args.overwrite)


def _lesson_outputs(feeds: Sequence[Feed], args: argparse.Namespace) -> list[tuple[Path, Kind]]:
    if "" in (args.capture, args.chapters) or "-" in (args.capture, args.chapters):
        raise UsageError("--capture and --chapters each need a file's name")
    outputs = []
    if args.capture:
        from spotter.capture.pdf import CAPTURE

        outputs.append((Path(args.capture), CAPTURE))
    if args.chapters:
        from spotter.capture.chapters import CHAPTERS

        outputs += [(path, CHAPTERS) for path in paths_for(args.chapters, feeds).values()]
    for path, _ in outputs:  # They are replaced again and again, by a new file beside them.
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise UsageError(f"{path}: must be an ordinary file")
        if path.is_file() and not writable(path.resolve().parent):
            raise SpotterError(f"{path}: its folder cannot be written to")
    return outputs


def _layers(library: Library, hidden: Sequence[str]) -> Layers:
    """An unknown layer is no error, since its pins may come while the watch runs."""
    known = library.layers() if hidden else []
    for layer in hidden:
        if layer not in known:
            log.warning("the library has no layer %s%s", layer, did_you_mean(layer, known, 0.6))
    return Layers(hidden)


def _sinks(library: Library, args: argparse.Namespace) -> list[Sink]:
    """Each is imported only if it is wanted. Lines come last, so a failure to start leaves their file."""
    sinks: list[Sink] = []
    layers = _layers(library, args.hide_layer)
    if args.mqtt is not None:
        from spotter.live.sinks.mqtt import Publisher

        sinks.append(Publisher(args.mqtt, args.mqtt_ca, args.mqtt_json, args.home_assistant))
    if args.capture or args.view:
        from spotter.live.sinks.capture import Capture

        sinks.append(capture := Capture(library, args.capture))
    if args.chapters:
        from spotter.live.sinks.chapters import ChapterFiles

        sinks.append(ChapterFiles(args.chapters))
    if args.view:
        from spotter.cli.access import access_from
        from spotter.live.viewer.sink import Viewer

        access = access_from(args, for_browser=True)
        sinks.append(
            Viewer(library, args.settings, access, launch=not args.no_open, layers=layers, capture=capture)
        )
    if args.record is not None:
        from spotter.live.pins.painter import Painter
        from spotter.live.sinks.overlay import Overlay
        from spotter.live.sinks.recorder import Recorder

        sinks.append(Recorder(args.record, Overlay(library.picture), partial(Painter, library, layers)))
    if args.jsonl or not sinks:
        sinks.append(JsonLines(args.jsonl or "-"))
    return sinks
