"""Measures `spotter watch` against real servers on loopback, and prints Markdown tables.

python -m tools.bench.live [--seconds 20] [--library LIBRARY --clip VIDEO]
python -m tools.bench.live --soak 20
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import av
import msgpack
import numpy as np
import psutil

from spotter import Library, Spotter
from spotter.evaluation.demo import FPS, demo_shots
from spotter.live.sink import Seen, Sink
from spotter.live.sinks.mqtt import Publisher
from spotter.live.watcher import Watcher
from spotter.sample import SAMPLE
from spotter.session import warm_up
from streams.files import read_frames
from streams.opening import open_source
from streams.writer import VideoWriter
from tools.servers import Mediamtx, Mosquitto, RtspCamera, Subscriber, looped, until

_SETTLE = 2.0  # Seconds of a stream left out, in which the frames buffered while it opened arrive at once.
_RESTARTS = 10  # In a soak: the broker and the stream take turns.


def command(*words: object) -> list[str]:
    return [sys.executable, "-m", "spotter", "watch", *map(str, words)]


@contextmanager
def watching(*words: object) -> Iterator[psutil.Popen]:
    process = psutil.Popen(command(*words))
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (head, ["---"] * len(head), *rows):
        print(
            "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |"
        )
    print(flush=True)


def film(path: Path, given: Path | None, frames: int | None) -> Path:
    """With no B-frames, as a camera sends it."""
    images = (frame.bgr for frame in read_frames(given)) if given else (shot.image for shot in demo_shots())
    with VideoWriter(path, FPS, preset="veryfast") as writer:
        for image in islice(images, frames):
            writer.write(image)
    return path


def repeated(clip: Path, path: Path, frames: int) -> Path:
    with av.open(path, "w") as out:
        for packet in islice(looped(clip, out), frames):
            out.mux(packet)
    return path


def seconds_for(words: Sequence[object], runs: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        subprocess.run(command(*words), check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    return median(once() for _ in range(runs))


def bare_decoding(clip: Path, threads: int) -> float:
    with av.open(clip) as container:
        container.streams.video[0].thread_type = "AUTO"
        container.streams.video[0].thread_count = threads
        began = time.perf_counter()
        frames = sum(1 for _ in container.decode(video=0))
    return 1000 * (time.perf_counter() - began) / frames


def first_result(library: Path, clip: Path) -> float:
    began = time.perf_counter()
    with subprocess.Popen(command(library, clip), stdout=subprocess.PIPE) as process:
        next(process.stdout or iter([b""]))
        return time.perf_counter() - began


def files(library: Path, clip: Path, broker: Mosquitto, frames: int, runs: int) -> None:
    long, short = (repeated(clip, clip.with_stem(f"{count}"), count) for count in (frames + 1, 1))
    rows: list[tuple[str, float]] = [
        ("Decoding alone, one thread", bare_decoding(long, 1)),
        ("Decoding alone, all cores", bare_decoding(long, 0)),
    ]
    lines = clip.with_suffix(".jsonl")
    for flag, value in (("--jsonl", lines), ("--mqtt", broker.url), ("--record", clip.with_stem("out"))):
        start, whole = (seconds_for([library, video, flag, value], runs) for video in (short, long))
        rows.append((f"`watch {flag}`, start-up aside", 1000 * (whole - start) / frames))
    recognising = [json.loads(line)["ms"] for line in lines.read_text().splitlines()]
    rows.append(("Of which recognition (mean `ms`)", float(np.mean(recognising))))
    table(["A file", "ms a frame"], rows)
    table(
        ["Start", "s"], [("To the first result", median(first_result(library, short) for _ in range(runs)))]
    )


def latency(path: Path, clip: Path, broker: Mosquitto, server: Mediamtx, seconds: float) -> None:
    """In this process, so that a frame's arrival and its message's are read off one clock."""
    arrivals: dict[int, float] = {}

    class Stopwatch(Sink):
        def process(self, seen: Seen) -> None:
            arrivals[seen.frame.index] = seen.frame.arrived or 0.0
            if seen.frame.time > seconds + _SETTLE:
                seen.feed.source.close()

    warm_up(library := Library(path, create=False))
    watcher = Watcher(partial(Spotter, library), [Publisher(broker.url), Stopwatch()])
    watcher.add(open_source(server.url("one")))
    with RtspCamera(clip, server.url("one")), Subscriber(broker.port, ["spotter/+/results"]) as heard:
        time.sleep(0.5)
        asyncio.run(watcher.run())
    tracked = [
        (1000 * (message.arrived - arrivals[record["frame"]]), record["age"], record["ms"])
        for message in heard.messages
        if (record := msgpack.unpackb(message.payload))["time"] > _SETTLE
        and {spot["state"] for spot in record["spots"]} == {"tracked"}
    ]
    names = "Decoded frame to MQTT subscriber", "Decoded frame to result (`age`)", "Recognition (`ms`)"
    rows = [
        (name, *np.percentile(each, [50, 99]).tolist())
        for name, each in zip(names, np.transpose(tracked), strict=True)
    ]
    table([f"While tracking ({len(tracked)} frames)", "Median ms", "99th percentile"], rows)


def streams(
    library: Path, clip: Path, broker: Mosquitto, server: Mediamtx, count: int, seconds: float
) -> None:
    urls, lines = [server.url(f"camera{number}") for number in range(count)], clip.with_name("live.jsonl")
    with ExitStack() as stack:
        for url in urls:
            stack.enter_context(RtspCamera(clip, url))
        process = stack.enter_context(watching(library, *urls, "--jsonl", lines, "--mqtt", broker.url))
        until(lambda: lines.exists() and all(url in lines.read_text() for url in urls))
        time.sleep(_SETTLE)
        load = process.cpu_percent(seconds)
    records, rows = [json.loads(line) for line in lines.read_text().splitlines()], []
    for number, url in enumerate(urls, 1):
        own = [each for each in records if each["source"] == url and each["time"] > _SETTLE]
        ages = np.percentile([each["age"] for each in own], [50, 99]).tolist()
        rows.append((number, len(own), own[0]["dropped"], own[-1]["dropped"] - own[0]["dropped"], *ages))
    head = ["Results", "Dropped while opening", "Dropped after", "Median age, ms", "99th percentile"]
    table([f"RTSP stream ({load:.0f}% of a core in all)", *head], rows)


def soak(library: Path, clip: Path, broker: Mosquitto, server: Mediamtx, minutes: float) -> None:
    rows, url = [], server.url("soak")
    with RtspCamera(clip, url), watching(library, url, "--mqtt", broker.url) as process:
        began = time.monotonic()
        for turn in range(_RESTARTS + 1):
            restarted = (server, broker)[turn % 2] if turn else None
            if restarted:
                restarted.stop()
                time.sleep(min(5, minutes))
                restarted.start()
            with Subscriber(broker.port, ["spotter/+/results"]) as heard:
                until(lambda: heard.messages)
            time.sleep(max(0, began + 60 * minutes * (turn + 1) / (_RESTARTS + 1) - time.monotonic()))
            usage = process.memory_info().rss / 1e6, process.num_threads(), process.num_fds()
            rows.append(((time.monotonic() - began) / 60, restarted.name if restarted else "", *usage))
    table(["Minute", "Restarted before", "Resident MB", "Threads", "Open files"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--library", type=Path, help="default: the sample document")
    parser.add_argument("--clip", type=Path, help="a video of its pages (default: the demo's, 720p)")
    parser.add_argument("--clip-frames", type=int, help="use only the start of the clip")
    parser.add_argument("--frames", type=int, default=1200, help="length of the timed file")
    parser.add_argument("--runs", type=int, default=3, help="of each timed command; the median counts")
    parser.add_argument("--seconds", type=float, default=20, help="of each live measurement")
    parser.add_argument("--streams", type=int, default=4)
    parser.add_argument("--soak", type=float, metavar="MINUTES", help="measure only memory, over restarts")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        Mosquitto(Path(name)) as broker,
        Mediamtx(Path(name)) as server,
    ):
        library = args.library or Path(name, "library")
        if not args.library:
            Library(library).add(SAMPLE)
        clip = film(Path(name, "clip.mp4"), args.clip, args.clip_frames)
        broker.start()
        server.start()
        if args.soak:
            soak(library, clip, broker, server, args.soak)
            return
        latency(library, clip, broker, server, args.seconds)
        streams(library, clip, broker, server, args.streams, args.seconds)
        files(library, clip, broker, args.frames, args.runs)


if __name__ == "__main__":
    main()
