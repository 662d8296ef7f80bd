import asyncio
import json
import sys
import threading

import pytest

from spotter.live.feed import name_for, unique_name
from spotter.live.sink import Sink
from spotter.live.sinks.jsonl import JsonLines
from spotter.live.sinks.recorder import Recorder
from streams.files import read_frames
from streams.frame import Frame
from streams.opening import open_source
from streams.recording import Recording
from streams.source import PushSource
from tests.live.fakes import clip, running, showing, soon, watching

needs_full_disk = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


class Log(Sink):
    def __init__(self):
        self.entries = []

    def status(self, feed):
        self.entries.append(feed.status)

    def show(self, seen):
        self.entries.append([spot.page for spot in seen.result.spots])


def plain(frame, spots):
    return frame


def test_sinks_hear_of_frames_and_gaps_in_order():
    async def main():
        async with running(watching([log], source)):
            for step, count in [(1, 2), (None, 3), (2, 5)]:
                source.push(showing(step)) if step else source.interrupt("gone")
                await soon(lambda count=count: len(log.entries) == count)

    log, source = Log(), PushSource()
    asyncio.run(main())
    assert log.entries == ["running", [1], "lost", "running", [2], "ended"]


def test_a_hundred_files_keep_few_open_and_a_bad_one_stops_none(tmp_path, caplog):
    def frames():
        reading.add(threading.get_ident())
        counts.append(len(reading))
        yield from (Frame.of(showing(1), index, index) for index in range(10))
        reading.remove(threading.get_ident())

    reading, counts, out = set(), [], tmp_path / "out.jsonl"
    watcher = watching(
        [JsonLines(str(out))], open_source("gone.mp4"), *(Recording(f"{i}", frames) for i in range(100))
    )
    asyncio.run(watcher.run())
    records = [json.loads(line) for line in out.read_text().splitlines()]
    for number in range(100):
        assert [each["frame"] for each in records if each["source"] == str(number)] == list(range(10))
    assert max(counts) <= 4 and "age" not in records[0]
    assert caplog.messages == ["gone.mp4: No such file or directory"] and len(watcher.errors) == 1


def test_each_source_has_its_own_recording(tmp_path):
    sources = clip([1] * 20, "a/x.mp4"), clip([2] * 30, "b/X.mp4")
    asyncio.run(watching([Recorder(str(tmp_path / "out.mp4"), plain)], *sources).run())
    counts = {path.name: len(list(read_frames(path))) for path in tmp_path.iterdir()}
    assert counts == {"out-x.mp4": 20, "out-X-2.mp4": 30}


def test_a_stop_with_a_stuck_consumer_leaves_the_recording_whole(tmp_path, caplog):
    class Stuck(Sink):
        def process(self, seen):
            if seen.frame.index == 9:
                stuck.set()
                release.wait()

    async def main():
        async with running(watching([Recorder(path, plain), Stuck()], clip([1] * 99))):
            await soon(stuck.is_set)

    stuck, release, path = threading.Event(), threading.Event(), str(tmp_path / "out.mp4")
    asyncio.run(main())
    assert len(list(read_frames(path))) == 10 and not caplog.text
    release.set()


@needs_full_disk
def test_a_full_disk_ends_the_recording_and_nothing_else(tmp_path, caplog):
    (path := tmp_path / "out.mp4").symlink_to("/dev/full")
    watcher = watching([Recorder(str(path), plain)], clip([1] * 100))
    asyncio.run(watcher.run())
    assert caplog.messages == [f"{path}: No space left on device"] and watcher.feeds[0].frames == 100


@needs_full_disk
def test_a_full_disk_under_the_lines_ends_the_watch(caplog):
    asyncio.run(watching([JsonLines("/dev/full")], clip([1, 2], loop=True)).run())
    assert caplog.messages == ["/dev/full: No space left on device"]


def test_names():
    labels = [
        "0",
        "/dev/video2",
        "rtsp://me@10.0.0.5:554/desk?pwd=***",
        "a/+#.mp4",
        "stats.mp4",
        "b/Café 1.mov",
        "0",
    ]
    names = []
    for label in labels:
        names.append(unique_name(name_for(label), names))
    assert names == ["camera0", "video2", "10-0-0-5-554-desk", "source", "stats-2", "Café-1", "camera0-2"]
