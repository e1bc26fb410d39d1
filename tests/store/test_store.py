import errno
import os

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from cortex.errors import UserError
from cortex.model import HMAX, hmax1999
from cortex.model.s1 import S1
from cortex.stimuli import Faces, Spikes
from cortex.store import Cache, read_dataset
from cortex.store.dictionaries import dictionary_dataset, read_dictionary
from cortex.store.files import atomic, write_dataset
from cortex.store.run_folder import staged


def test_the_cache_hits_on_equal_keys_only(tmp_path):
    cache, long = Cache(tmp_path, 1e9), np.zeros(5000)
    changed = long.copy()
    changed[2500] = 1
    keys = [
        Faces(),
        Faces(size=64),
        Spikes(),
        long,
        changed,
        long.reshape(2, -1),
        (1, 2),
        ((1,), 2),
        (1, None, 2),
    ]
    for _ in range(2):
        fresh = iter(range(len(keys)))
        found = [cache.fetch(key, lambda fresh=fresh: np.array(next(fresh))) for key in keys]
        assert found == list(range(len(keys)))
    assert next(fresh) == 0  # the second pass computed nothing


@pytest.mark.parametrize(
    "damage", [lambda b: b[:300], lambda b: b"", lambda b: b[:400] + b"!" + b[401:]]
)
def test_a_damaged_entry_is_recomputed(damage, tmp_path):
    cache = Cache(tmp_path, 1e9)
    cache.fetch("key", lambda: np.zeros(99))
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert_array_equal(cache.fetch("key", lambda: np.ones(99)), 1)


def test_pruning_keeps_recent_entries_and_other_files(tmp_path):
    cache = Cache(tmp_path, 1e12)
    (tmp_path / "mine.npz").write_bytes(bytes(50_000))
    for key in "abc":
        cache.fetch(key, lambda: np.zeros(1000))
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    for key in "ac":
        cache.fetch(key, lambda: np.ones(1000))
    Cache(tmp_path, 20_000).prune()
    assert [cache.fetch(key, lambda: np.ones(1))[0] for key in "abc"] == [0, 1, 0]
    assert (tmp_path / "mine.npz").exists()


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "results.nc") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_run_folder_appears_whole_and_overwrites_nothing(tmp_path):
    with pytest.raises(OSError), staged(tmp_path) as draft:
        (draft / "results.csv").write_text("half")
        with pytest.raises(UserError, match="Another run"), staged(tmp_path):
            pass
        raise OSError
    assert not list(tmp_path.iterdir())
    draft.mkdir()
    (draft / "left by a killed run").touch()
    with staged(tmp_path) as draft:
        (draft / "features.csv").write_text("first")
    assert [path.name for path in tmp_path.iterdir()] == ["features.csv"]
    with pytest.raises(UserError, match="already holds"), staged(tmp_path) as draft:
        (draft / "features.csv").write_text("second")
    assert sorted(path.read_text() for path in tmp_path.rglob("*.csv")) == ["first", "second"]


def test_the_cache_stays_near_its_cap_while_it_is_filled(tmp_path):
    cache = Cache(tmp_path, 400_000)
    for key in range(200):
        cache.fetch(key, lambda: np.zeros(1000))
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 600_000


def test_dictionaries_round_trip_and_refuse_misuse(tmp_path, rng):
    patches, path = [rng.random((n, 4, k, k)) for n, k in [(3, 12), (2, 4)]], tmp_path / "d.nc"
    write_dataset(dictionary_dataset(patches, "serre2007"), path)
    for saved, original in zip(read_dictionary(path, "serre2007"), patches, strict=True):
        assert_array_equal(saved, original)
    with pytest.raises(UserError, match="for serre2007, not hmax1999"):
        read_dictionary(path, "hmax1999")
    xr.Dataset(attrs={"format_version": 99}).to_netcdf(path, engine="h5netcdf")
    with pytest.raises(UserError, match="Upgrade"):
        read_dataset(path)
    path.write_text("not netCDF")
    with pytest.raises(UserError, match="Cannot read"):
        read_dataset(path)


def test_models_are_keyed_by_their_filters_and_functions_are_never_cached(tmp_path):
    def model(weight):
        usual = hmax1999()
        s1 = S1(lambda n: weight * usual.s1.filters(n), usual.s1.sizes, "zero")
        return HMAX(s1, usual.bands, usual.s2)

    cache, calls = Cache(tmp_path, 1e9), iter(range(9))
    keys = [model(1), model(2), model(1), len, len]
    assert [cache.fetch(key, lambda: np.array(next(calls))) for key in keys] == [0, 1, 0, 2, 3]


def test_a_damaged_shape_is_not_believed(tmp_path):
    cache = Cache(tmp_path, 1e9)
    cache.fetch("key", lambda: np.zeros(90_000))
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes().replace(b"(90000,)", b"(10000,)"))
    assert_array_equal(cache.fetch("key", lambda: np.ones(90_000)), np.ones(90_000))


def test_a_read_only_cache_is_read_and_stops_nothing(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    cache = Cache(tmp_path, 1)
    Cache(tmp_path, 1e12).fetch("warm", lambda: np.zeros(3))
    for name in ("utime", "mkdir", "unlink", "replace"):
        monkeypatch.setattr(os, name, refuse)
    cache.prune()
    assert [cache.fetch(key, lambda: np.ones(3))[0] for key in ("warm", "cold")] == [0, 1]
