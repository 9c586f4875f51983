"""What users stored with any release still opens, and still gives the same scores.

Release 0.1.0 wrote the files of format 1, from synthetic talkers. `model-1` has the papers'
systems. `model-1-network` has the default ones, both bands, a guard and `network.onnx`, which is
a random projection. `model-1-calibrated` is that model, calibrated without its network.
`make.py` wrote the files of format 2.
"""

import dataclasses
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from long_voiceprints import long_voiceprints

import earwitness
from earwitness.base import stored
from earwitness.model.voiceprint import Speaker
from earwitness.store.database import VERSION as STORE_VERSION
from earwitness.store.voiceprints import unseal

HERE = Path(__file__).parent
ENROLLED = earwitness.Source(HERE.parents[1] / "examples/voice-a-1.flac", spans=((0, 4),))
TESTED = HERE.parents[1] / "examples/voice-a-2.flac"
MODELS, STORES = (sorted(path.stem for path in HERE.glob(kind)) for kind in ("*.ewm", "*.db"))


def network(name):
    return HERE / "network.onnx" if name.endswith("network") else None


def scores(verdict):
    return {"llr": verdict.llr, **verdict.systems}


def verify(name, model=None):
    model = model or HERE / f"{name}.ewm"
    return scores(earwitness.verify(ENROLLED, TESTED, model=model, neural=network(name)))


def check(found, name):
    expected = json.loads((HERE / f"{name}.json").read_text())
    # Another processor's rounding can move a unit's boundary, and the scores a little with it.
    rel, near = (0.05, 0.02) if "segmental" in expected else (1e-3, 1e-3)
    assert found == pytest.approx(expected, rel=rel, abs=near)


def version(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_of_every_format_and_its_copy_in_todays(name, tmp_path):
    check(found := verify(name), name)
    earwitness.load(HERE / f"{name}.ewm").save(tmp_path / "copy.ewm")
    assert verify(name, tmp_path / "copy.ewm") == found


@pytest.mark.parametrize("name", STORES)
def test_a_store_of_every_format(name, tmp_path):
    store = earwitness.Store(shutil.copy(HERE / f"{name}.db", tmp_path), neural=network(name))
    check(found := scores(store.verify("voice a", TESTED)), name)
    assert store.path.read_bytes() == (HERE / f"{name}.db").read_bytes()  # so it may be read-only
    store.enroll("newcomer", ENROLLED)
    assert version(store.path) == STORE_VERSION
    assert scores(store.verify("voice a", TESTED)) == found
    assert scores(store.verify("newcomer", TESTED)) == pytest.approx(found, rel=0.05, abs=0.02)
    assert store.enroll("voice a", TESTED).recordings == 2
    assert store.identify(TESTED).candidates[0].speaker == "voice a"


@pytest.mark.parametrize("file", sorted(HERE.glob("voiceprints-*.bin")), ids=lambda path: path.stem)
def test_rounded_voiceprints_of_every_format(file):
    (found,), (made,) = unseal(file.read_bytes(), Speaker, ""), long_voiceprints()
    for system, array in (("moments", "sums"), ("point", "vector")):
        rounded, exact = (getattr(each.parts["telephone"][system], array) for each in (found, made))
        assert 0 < np.linalg.norm(rounded - exact) < 0.04 * np.linalg.norm(exact)


@pytest.mark.parametrize(
    "statement", ["CREATE TABLE main.audio", "PRAGMA user_version =", "COMMIT"]
)
def test_a_store_killed_during_migration_opens_with_everybody(statement, tmp_path):
    path = shutil.copy(HERE / "store-1-network.db", tmp_path)
    script = f"""
import os, sqlite3, sys, earwitness
def connect(*given, connect=sqlite3.connect, **more):
    database = connect(*given, **more)
    database.execute("PRAGMA cache_size = 1")  # so that changes reach the file before the end
    database.set_trace_callback(lambda sql: {statement!r} in sql and os.kill(os.getpid(), 9))
    return database
sqlite3.connect = connect
earwitness.Store(sys.argv[1]).remove("voice b")
"""
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == -9
    store = earwitness.Store(path, neural=HERE / "network.onnx")
    assert [person.name for person in store.speakers()] == ["voice a", "voice b"]
    assert version(path) == 1
    store.remove("voice b")
    assert version(path) == STORE_VERSION
    check(scores(store.verify("voice a", TESTED)), "store-1-network")


def test_every_part_of_a_new_model_and_its_voiceprints_has_a_tag_of_its_own(model, model_file):
    engine = earwitness.Engine(model)
    summaries = engine.summarise(TESTED)
    body = zipfile.ZipFile(model_file).read("model.safetensors")
    for data in body, stored.serialise([summaries, engine.enrol(summaries)]):
        tags = re.findall(r'"tag":"(.*?)"', safetensors.numpy.load(data)["json"].tobytes().decode())
        assert tags
        assert [tag for tag in tags if not re.fullmatch("[a-z0-9-]+", tag)] == []


MODELLING = re.compile(r"earwitness\.(features|stats|units|voices|systems|fusion|model)\.")
FIXED = {
    # Units, and the meaning of stored rows and columns.
    *("FRAME_RATE", "RATE", "RATES", "_ORIGIN", "STATES", "UNUSED", "CONDITIONS", "FORMAT"),
    *("PITCH_BINS", "_CHANGE_BINS", "_LENGTH_BINS", "_QUANTILES", "COEFFICIENTS", "POINTS"),
    *("_CEPSTRA", "_SHAPES", "_REACH", "_RATE", "_HOP", "_FIRST_LAG", "_LAGS", "_CANDIDATES"),
    "EMBEDDERS",  # where networks come from, which a model checks by what they compute
    # Arithmetic.
    "_SESSIONS",
    *("_BATCH", "_BLOCK", "_BLOCK_CELLS", "_FLUSH", "_GATHER", "BEAM", "_LEAST_VARIANCE"),
}
FIXED_MODULES = (
    *("model.file", "model.migration", "features.network", "units.phoneset"),
    *("stats.decomposition", "stats.alignment"),  # which only training runs
    "stats.detection",  # whose costs set the threshold, and no score
    # These choose the audio, as `audio/` does.
    *("voices.common", "voices.sketch", "voices.segments", "voices.distinction", "voices.overlap"),
    *("voices.clustering", "voices.crosstalk", "voices.diarizer", "model.listener"),
)


@pytest.mark.parametrize("name", MODELS)
def test_no_default_in_the_source_reaches_a_saved_models_scores(name, tmp_path, monkeypatch):
    """Every constant and default becomes an object on which any use fails, but for the `FIXED`."""
    earwitness.load(HERE / f"{name}.ewm").save(tmp_path / "saved.ewm")
    expected, spoiled = verify(name), 0
    for path, module in list(sys.modules.items()):
        if not MODELLING.match(path) or path.endswith(FIXED_MODULES):
            continue
        constants = {key for key in vars(module) if re.fullmatch("_?[A-Z][A-Z_0-9]+", key)} - FIXED
        for key, value in list(vars(module).items()):
            if key in constants:
                monkeypatch.setattr(module, key, object())
                spoiled += 1
            elif hasattr(value, "py_func"):  # compiled code has its constants built in
                assert not constants & set(value.py_func.__code__.co_names), key
            elif dataclasses.is_dataclass(value) and value.__module__ == path:
                defaults = value.__init__.__defaults__ or ()
                others = tuple(None if each is None else object() for each in defaults)
                monkeypatch.setattr(value.__init__, "__defaults__", others)
                spoiled += len(others)
    assert spoiled > 200
    assert verify(name, tmp_path / "saved.ewm") == verify(name) == expected
