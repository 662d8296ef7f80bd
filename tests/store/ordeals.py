"""Trials that may kill their process: `python -m tests.store.ordeals kills|damage|full FOLDER ROUNDS`."""

import os
import random
import resource
import shutil
import signal
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from spotter import Library, SpotterError
from spotter.indexing import pipeline
from spotter.store import compaction as merging
from tests.store.samples import answer, names, write_book, write_scan


def churn(path, files, rng, report):
    """Add and remove for ever, saying what is about to go and what has come."""
    pipeline._COMMIT_SECONDS, merging._TINY, merging._STEEP = 0.01, 2, 1
    library = Library(path)
    while True:
        for event in library.adding(*rng.sample(files, 3)):
            if isinstance(event, pipeline.Outcome):
                os.write(report, f"{event.status} {event.document}\n".encode())
        name = rng.choice(names(library))
        os.write(report, f"removing {name}\n".encode())
        library.remove(name)


def kills(folder, rounds):
    files = [write_scan(folder / f"{seed}.png", seed) for seed in range(6)]
    with Library(folder / "warm") as warm:  # Forked writers then start with every kernel loaded.
        for file in files:
            start = time.monotonic()
            warm.add(file)
    pace = time.monotonic() - start
    rng, promised, reports = random.Random(0), set(), 0
    for number in range(rounds):
        path = folder / f"library {number // 10}"  # A new one now and then, to be killed while it is made.
        promised = promised if number % 10 else set()
        heard, report = os.pipe()
        if not (child := os.fork()):
            try:
                churn(path, files, random.Random(number), report)
            finally:
                os._exit(1)
        os.close(report)
        time.sleep(rng.uniform(0, 6 if number % 10 else 0.5) * pace)
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "the writer failed by itself"
        with open(heard) as lines:
            for verb, name in map(str.split, lines):
                assert verb != "failed"
                promised = promised - {name} if verb == "removing" else promised | {name}
                reports += 1
        with Library(path, create=not promised) as library:
            assert promised <= set(names(library))
            assert library.check() == []
            if number % 10 == 9:
                library.add(*files)
                assert [answer(library, seed) for seed in range(6)] == [[(file.name, 1)] for file in files]
                assert len(list(path.glob("*.table"))) == len(library.snapshot().segments)
    print(f"{rounds} kills, {reports} reports")


def damage(folder, rounds):
    with Library(folder / "whole") as whole:
        whole.add(write_book(folder / "book.pdf", [0, 1]))
        whole.add_note("book.pdf", 1, (0, 0, 1, 1), "note")
    extra = write_scan(folder / "extra.png", 2)
    uses = [
        lambda library: answer(library, 0),
        lambda library: library.words("book.pdf", 2),
        lambda library: library.picture("book.pdf", 2).sum(),
        lambda library: library.notes("book.pdf", 1),
        lambda library: (library.documents(), library.bare_pages()),
    ]
    with Library(folder / "whole") as whole:
        truths = [use(whole) for use in uses]
    refused = 0
    for number in range(rounds):
        rng, path = random.Random(number), shutil.copytree(folder / "whole", folder / str(number))
        file = rng.choice([*path.glob("*.table"), path / "spotter.sqlite"] * 3 + [path / "notes.sqlite"])
        data = bytearray(original := file.read_bytes())
        for _ in range(rng.choice([1, 10, 300, 5000])):
            # A database keeps its structure at the ends of its blocks.
            at = rng.randrange(len(data)) if number % 3 else rng.randrange(12) * 8192 + rng.randint(-300, 30)
            data[at % len(data)] = rng.randrange(256)
        file.write_bytes(data)
        try:
            library = Library(path, create=False)
        except SpotterError:
            refused += 1
            continue
        with closing(library):
            faults = library.check()
            assert faults or file.suffix != ".table" or data == original
            for use, truth in zip(uses, truths, strict=True):
                try:
                    found = use(library)
                except SpotterError:
                    assert faults, f"round {number}: check missed the damage"
                else:
                    assert found == truth or (faults and found in ([], ([], []))), f"round {number}: {found}"
            with suppress(SpotterError):
                library.add(extra)
                library.remove("book.pdf")
        shutil.rmtree(path)
    print(f"{rounds} libraries, {refused} refused")


def full(folder, rounds):
    """No file may grow past a limit, which fails writes as a full disk does."""
    files = [write_scan(folder / f"{seed}.png", seed) for seed in range(5)]
    Library(folder / "warm").add(files[0])
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    _, unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    for number in range(rounds):
        path, promised, complaint = folder / str(number), [], ""
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000 + 400_000 * number // rounds, unlimited))
        try:
            with Library(path) as library:
                for file in files:
                    promised += library.add(file)
        except SpotterError as error:
            complaint = str(error)
        resource.setrlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert str(path) in complaint and "damaged" not in complaint, complaint
        with Library(path) as library:
            assert set(promised) <= set(names(library))
            library.add(*files)
            assert (len(names(library)), library.check()) == (5, [])
    print(f"{rounds} full disks")


if __name__ == "__main__":
    {"kills": kills, "damage": damage, "full": full}[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
