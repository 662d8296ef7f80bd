"""The sink that writes which page each source showed when, as WebVTT."""

import time
from contextlib import suppress
from dataclasses import dataclass

from spotter.capture.chapters import GLIMPSE, Chapters, webvtt
from spotter.core.outputs import replacing
from spotter.errors import SpotterError
from spotter.live.feed import Feed, paths_for
from spotter.live.sink import Seen, Sink, Watch

_SAVE_SECONDS = 15.0


class FeedChapters(Chapters):
    def __init__(self, feed: Feed) -> None:
        super().__init__(0 if feed.source.stills else GLIMPSE)

    def add(self, seen: Seen) -> None:
        self.update(seen.result.spots, seen.frame.time, seen.frame.time + 1 / seen.frame.rate)


@dataclass
class _Progress:
    chapters: FeedChapters
    saved: float
    written: bytes = b""


class ChapterFiles(Sink):
    """Each file is replaced whole now and then, so it is always valid."""

    def __init__(self, path: str) -> None:
        self._path = path

    async def open(self, watcher: Watch) -> None:
        self._paths, self._fail = paths_for(self._path, watcher.feeds), watcher.fail
        self._feeds = {feed: _Progress(FeedChapters(feed), time.monotonic()) for feed in watcher.feeds}

    def process(self, seen: Seen) -> None:
        progress = self._feeds[seen.feed]
        progress.chapters.add(seen)
        if time.monotonic() - progress.saved > _SAVE_SECONDS:
            progress.saved = time.monotonic()
            with suppress(OSError):  # It is said if the last try fails too.
                self._save(seen.feed)

    async def close(self) -> None:
        for feed in self._feeds:
            try:
                if feed.frames:
                    self._save(feed)
            except OSError as error:
                self._fail(SpotterError(f"{self._paths[feed]}: {error.strerror or error}"))

    def _save(self, feed: Feed) -> None:
        progress = self._feeds[feed]
        if (text := webvtt(progress.chapters.chapters)) != progress.written:
            with replacing(self._paths[feed]) as file:
                file.write(text)
            progress.written = text
