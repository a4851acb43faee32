import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballhawk.core import InputError, Model, model

SAMPLE = Model("pcr", 0.25, {"grid": [4, 3]}, {"data": ["é"]}, {"a.b": np.arange(6.0).reshape(2, 3)}, {"g": b"\0\1"})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "sample.ballhawk"
    SAMPLE.save(path)
    return path


def contents(stored):
    return vars(stored) | {"arrays": {name: array.tolist() for name, array in stored.arrays.items()}}


def test_round_trip_is_whole_and_repeatable(saved, tmp_path):
    again = Model.read(saved)
    assert contents(again) == contents(SAMPLE)
    again.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


@given(st.data())
def test_damage_is_named_or_harmless(saved, data):
    content = bytearray(saved.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place : data.draw(st.sampled_from([place + 1, None]))] = [data.draw(st.integers(0, 255))]
    damaged = saved.with_name("damaged.ballhawk")
    damaged.write_bytes(content)
    try:
        assert contents(Model.read(damaged)) == contents(SAMPLE)
    except InputError as error:
        assert str(error).startswith(str(damaged)) and "\n" not in str(error)


def test_newer_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "new", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": 99}))
    with pytest.raises(InputError, match=r"format version 99.*upgrade"):
        Model.read(tmp_path / "new")


def test_archive_that_expands_hugely_is_refused(tmp_path, monkeypatch):
    Model("net", 0.5, arrays={"zeros": np.zeros(2 << 20, np.uint8)}).save(tmp_path / "bomb")
    monkeypatch.setattr(model, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="past the limit"):
        Model.read(tmp_path / "bomb")


def test_pickle_is_never_loaded(saved, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    (tmp_path / "pickled").write_bytes(saved.read_bytes())
    with zipfile.ZipFile(tmp_path / "pickled", "a") as archive:
        archive.write(tmp_path / "objects.npy", "objects.npy")
    with pytest.raises(InputError, match="allow_pickle"):
        Model.read(tmp_path / "pickled")
