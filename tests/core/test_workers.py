"""The pool, on this machine and on Dask."""

import math
import os
import subprocess
import sys
from itertools import count, islice

import pytest

from spotter import Library, SpotterError
from spotter.core.processes import Crashed, isolated
from spotter.core.workers import Pool
from spotter.indexing.pipeline import Progress
from tests.store.samples import answer, write_book, write_scan


@pytest.mark.parametrize("isolate", [False, True])
def test_results_come_in_order_from_an_endless_supply(isolate):
    with Pool(2) as pool:
        assert list(islice(pool.map(math.isqrt, (n * n for n in count()), isolate), 50)) == list(range(50))
        with pytest.raises(TypeError):
            list(pool.map(math.isqrt, ["x"], isolate))


def test_a_helper_that_dies_is_replaced_and_its_prints_do_no_harm():
    with pytest.raises(Crashed):
        isolated(os._exit, 1)
    assert isolated(os.write, 1, b"noise") == 5
    assert isolated(os.getpid) != os.getpid()


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}  # Where it serves its health routes.
    with distributed.LocalCluster(
        n_workers=0, processes=False, protocol="tcp://", scheduler_kwargs=scheduler, **local
    ) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", "--no-nanny"]
        workers = [
            subprocess.Popen([*command, "--nthreads=1", f"--local-directory={tmp_path}"]) for _ in "ab"
        ]
        try:
            cluster.wait_for_workers(2, timeout=120)
            yield cluster.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_builds_what_one_machine_does(cluster, tmp_path):
    address, workers = cluster
    files = [write_book(tmp_path / "book.pdf", range(12))]
    files += [write_scan(tmp_path / f"{seed}.png", seed) for seed in range(12, 24)]
    spread, local = Library(tmp_path / "spread"), Library(tmp_path / "local")
    for event in spread.adding(*files, scheduler=address):
        if isinstance(event, Progress):
            workers[0].kill()
    local.add(*files)
    assert spread.documents() == local.documents()
    assert [spread.snapshot().digest(n) for n in range(24)] == [local.snapshot().digest(n) for n in range(24)]
    assert [answer(spread, seed) for seed in (0, 11, 23)] == [answer(local, seed) for seed in (0, 11, 23)]
    assert answer(spread, 23) == [("23.png", 1)]


def test_a_wrong_address_is_named():
    pytest.importorskip("distributed")
    with pytest.raises(SpotterError, match="nonsense://here: no Dask scheduler"):
        Pool(scheduler="nonsense://here")
