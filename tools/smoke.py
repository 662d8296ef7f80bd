"""Does the main job with whichever spotter this Python has installed, in a folder of its own.

`python tools/smoke.py` fails at the first wrong answer or warning. It needs nothing else from the checkout.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import cv2

from spotter import Library
from spotter.sample import SAMPLE

SPOTTER = [sys.executable, "-m", "spotter"]
PICTURE = "写真.png"


def spotter(*words: str) -> str:
    print("spotter", ascii(" ".join(words))[1:-1], flush=True)
    run = subprocess.run([*SPOTTER, *words], capture_output=True, encoding="utf-8", timeout=600, check=False)
    strays = [line for line in run.stderr.splitlines() if not line.startswith("spotter: ")]
    assert not run.returncode and not strays, ascii(run.stderr)
    return run.stdout


def pages_in(lines: list[str]) -> list[tuple[str, int] | None]:
    firsts = (next(iter(json.loads(line)["spots"]), None) for line in lines)
    return [spot and (spot["document"], spot["page"]) for spot in firsts]


def index_and_watch() -> None:
    shutil.copy(SAMPLE, "manual.pdf")
    assert spotter("index", "library", "manual.pdf") == "added manual.pdf (3 pages)\n"
    spotter("simulate", "library", "film", "--clips", "1", "--views", "handheld")
    with Library("library") as library:
        picture = library.picture("manual.pdf", 1)
    pieces = [picture[start : start + 90] for start in range(0, len(picture), 90)]
    Path(PICTURE).write_bytes(cv2.imencode(".png", cv2.vconcat(pieces[::-1]))[1].tobytes())
    assert spotter("index", "library", PICTURE) == f"added {PICTURE} (1 page)\n"
    assert spotter("locate", "library", PICTURE).startswith(f"{PICTURE}: {PICTURE} page 1 ")
    assert spotter("remove", "library", PICTURE) == f"removed {PICTURE}\n"
    assert spotter("check", "library") == "library: 3 pages, all checksums right\n"

    outputs = (
        "--jsonl",
        "-",
        "--record",
        "out.mp4",
        "--mqtt",
        "embedded:0",
        "--view",
        "--no-open",
        "--port",
        "0",
    )
    found = pages_in(spotter("watch", "library", "film/clips/0001-handheld.mp4", *outputs).splitlines())
    page = int(Path("film/manifest.csv").read_text().splitlines()[1].split(",")[5])
    assert len(found) == 30 and found.count(("manual.pdf", page)) >= 28, found
    with av.open("out.mp4") as recording:
        assert sum(1 for _ in recording.decode(video=0)) == 30


def play_the_demo() -> None:
    print("spotter demo", flush=True)
    command = [*SPOTTER, "demo", "--no-open", "--port", "0", "--mqtt", "embedded:0", "--jsonl", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as demo:
        assert demo.stdout and demo.stderr
        lines = [demo.stdout.readline() for _ in range(330)]  # A round has 300 frames.
        demo.stdout.close()
        said = demo.stderr.read()
    assert all(lines) and not demo.returncode, ascii(said)
    assert all(line.startswith("spotter: ") for line in said.splitlines()), ascii(said)
    found = pages_in(lines)
    assert {("sample.pdf", page) for page in (1, 2, 3)} <= set(found) and found[-1] == ("sample.pdf", 1)


def main() -> None:
    os.environ["PYTHONWARNINGS"] = "default::DeprecationWarning"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            index_and_watch()
            play_the_demo()
        finally:
            os.chdir(Path(folder).parent)


if __name__ == "__main__":
    main()
