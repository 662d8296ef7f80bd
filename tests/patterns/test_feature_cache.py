import numpy as np
import pytest

from spotter.patterns.feature_cache import FeatureCache


class Describer:
    """Page n has n % 4 rows that hold n."""

    def __init__(self):
        self.calls = []

    def __call__(self, digest):
        self.calls.append(digest)
        return {"values": np.full((digest % 4, 2), digest, np.float32)}


def shelf(folder, version="1"):
    return FeatureCache(folder, "test", version, Describer()(0))


def described(shelf, wanted):
    """Checks what comes back, and gives the pages that had to be described for it."""
    describe = Describer()
    shards = shelf.shards(wanted, describe, None)
    assert sorted(int(digest) for each in shards for digest in each.digests[each.live]) == sorted(wanted)
    for each in shards:
        assert (each.columns["values"][:, 0] == each.digests[each.pages]).all()
        assert (np.bincount(each.pages, minlength=len(each.digests)) == each.digests % 4).all()
    return sorted(describe.calls)


def test_describes_each_page_once_and_follows_changes(tmp_path):
    assert described(shelf(tmp_path), range(10)) == list(range(10))
    assert described(shelf(tmp_path), range(10)) == []
    assert described(shelf(tmp_path), range(2, 12)) == [10, 11]
    assert described(shelf(tmp_path), []) == []
    assert list(tmp_path.iterdir()) == []


def test_random_histories_keep_few_files(tmp_path):
    rng, wanted, lasting = np.random.default_rng(0), set(), shelf(tmp_path)
    for step in range(60):
        wanted = {page for page in wanted if rng.random() > 0.05} | set(
            range(5 * step, 5 * step + rng.integers(6))
        )
        described(lasting if step % 3 else shelf(tmp_path), list(wanted))
        assert len(list(tmp_path.iterdir())) <= 11


def test_any_damage_is_rebuilt(tmp_path):
    described(shelf(tmp_path), range(10))
    [file] = tmp_path.iterdir()
    sound = file.read_bytes()
    flipped = [sound[:at] + bytes([sound[at] ^ 0x11]) + sound[at + 1 :] for at in range(0, len(sound), 3)]
    for damaged in (b"", b"text", sound[:-9], sound[:100], *flipped):
        file.write_bytes(damaged)
        described(shelf(tmp_path), range(10))
        assert list(tmp_path.iterdir()) == [file]


def test_a_pickle_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.save(tmp_path / "test-1-0.npy", np.array([Trap()]))
    assert described(shelf(tmp_path), [1]) == [1]
    assert not (tmp_path / "sprung").exists()


def test_another_version_is_replaced(tmp_path):
    described(shelf(tmp_path), range(3))
    assert described(shelf(tmp_path, "2"), range(3)) == [0, 1, 2]
    assert [file.name[:7] for file in tmp_path.iterdir()] == ["test-2-"]


def test_keeps_features_in_memory_where_it_cannot_write(tmp_path, caplog):
    (tmp_path / "file").touch()
    lasting = shelf(tmp_path / "file" / "cache")
    assert described(lasting, range(3)) == [0, 1, 2]
    assert described(lasting, range(4)) == [3]
    assert "cannot keep" in caplog.text


def test_an_interrupted_run_keeps_its_full_segments(tmp_path):
    def stop(done, total):
        if done == 1100:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shelf(tmp_path).shards(range(1200), Describer(), stop)
    assert described(shelf(tmp_path), range(1200)) == list(range(1024, 1200))
