"""What lets a store be large: rounded voiceprints, sketches, and the roll that holds them."""

import pickle
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from voices import speak, telephone

import earwitness
from earwitness import Engine, Store
from earwitness.model.pooled import facing, pool
from earwitness.model.voiceprint import Speaker, Summary
from earwitness.store import people, roll, search
from earwitness.store.sketches import Sketches, sketch
from earwitness.store.voiceprints import seal, unseal

FORMATS, EXAMPLES = Path(__file__).parents[1] / "formats", Path(__file__).parents[2] / "examples"
SMALL, NETWORK = FORMATS / "model-1-network.ewm", FORMATS / "network.onnx"


@pytest.fixture(scope="module")
def bundled():
    """The bundled model's engine, and its summaries of real speech."""
    engine = Engine(neural="none", jobs=1)
    return engine, engine.summarise(*(EXAMPLES / f"voice-{n}.flac" for n in ("a-1", "a-2", "b")))


@pytest.fixture(scope="module")
def small():
    """A small model's engine, and its summaries of eight talkers, every third on the telephone."""
    engine, audio = Engine(SMALL, neural=NETWORK, jobs=1), []
    for talker in range(8):
        samples = speak(100 + talker, 0, 3.0)[0]
        audio.append((samples, 16000) if talker % 3 else (telephone(samples), 8000))
    return engine, engine.summarise(*audio)


@pytest.fixture
def store(small, tmp_path, monkeypatch):
    """Eight people in three blocks, of whom two are compared in full."""
    for module in (people, roll):
        monkeypatch.setattr(module, "BLOCK", 3)
    monkeypatch.setattr(search, "SHORTLIST", 2)
    store = Store(tmp_path / "s.db", model=small[0])
    for number, summary in enumerate(small[1]):
        store.add(f"p{number}", {"0": summary})
    return store


def best(store, summary):
    found = store.search(store.engine.probe(summary), top=1)
    return found.candidates[0].speaker, found.enrolled


def sql(store, statement):
    with closing(sqlite3.connect(store.path)) as database, database:
        return database.execute(statement).fetchall()


def test_a_person_takes_under_50_kb(bundled, tmp_path):
    store, (engine, summaries) = Store(tmp_path / "s.db", model=bundled[0]), bundled
    store.add("first", {"0": summaries[0]})
    before = store.path.stat().st_size
    for number in range(12):
        store.add(str(number), {"0": summaries[number % 3]})
    assert (store.path.stat().st_size - before) / 12 < 46_000  # CAM++ would add 2,000
    assert store.engine is engine


def test_rounding_hardly_moves_a_ratio(bundled):
    engine, (first, second, other) = bundled

    def ratios(speaker):
        probes, rows = [engine.probe(second), engine.probe(other)], np.zeros(2, int)
        (found,) = engine.backend.weigh([speaker], probes, rows, np.arange(2))
        return engine.backend.fusion(found).unbounded(found.evidence), found.evidence.scores["gmm"]

    exact = engine.enrol([first])
    twice = seal((engine.enrol(unseal(seal(first), Summary, "")),))
    rounded, expected = ratios(*unseal(twice, Speaker, "")), ratios(exact)
    assert rounded[0] == pytest.approx(expected[0], abs=0.03)
    assert rounded[1] == pytest.approx(expected[1], abs=0.15)  # of scores that reach 20
    assert np.array_equal(ratios(*unseal(seal((exact,), exact=True), Speaker, "")), expected)


def test_released_voiceprints_stay_exact_through_upgrade_export_and_import(tmp_path, monkeypatch):
    monkeypatch.setattr("earwitness.store.voiceprints._LONG", 1)

    def summaries(store):
        rows = sql(store, "SELECT voiceprint FROM recordings ORDER BY speaker")
        return [unseal(data, Summary, "")[0].key for (data,) in rows]

    old = Store(shutil.copy(FORMATS / "store-1-network.db", tmp_path), neural=NETWORK)
    before, new = summaries(old), Store(tmp_path / "new.db")
    old.upgrade(SMALL)
    old.export(tmp_path / "all.ews")
    new.import_(tmp_path / "all.ews")
    assert summaries(old) == summaries(new) == before


def test_sketches_give_the_models_own_ratio_where_they_hold_all_its_evidence(bundled):
    """The exact evidence, less prosody, and with the folded vector's cosine for the long one's."""
    engine, summaries = bundled
    backend, probe = engine.backend, engine.probe(summaries[1])
    pooled = [pool(backend, own) for own in ([summaries[0]], [summaries[2]], summaries[::2])]
    made = [sketch(backend, each)[-1] for each in pooled]
    guessed = Sketches("full", made[0].layout, [each.data for each in made])
    speakers = [facing(each, probe) for each in pooled]
    (found,) = backend.weigh(speakers, [probe], np.arange(3), np.zeros(3, int))
    scorer, theirs = backend.branches["full"].scorers["gmm"], probe.parts["full"]["gmm"]
    for row, ours in enumerate(each.parts["full"]["gmm"] for each in speakers):
        cosine = found.evidence.likeness["gmm"][row] = scorer.sketch(ours) @ scorer.sketch(theirs)
        standard = [(cosine - side.mean) / side.spread for side in (ours, theirs)]
        found.evidence.scores["gmm"][row] = np.mean(standard)
    found.evidence.scores["prosody"][:] = 0
    fusion = backend.fusion(found)
    expected = fusion.caution.undo(fusion.unbounded(found.evidence))
    assert guessed.estimate(backend, probe) == pytest.approx(expected, abs=0.05)


def test_a_search_reads_only_the_blocks_that_another_program_changed(store, small, monkeypatch):
    summaries, other, read, groups = (
        small[1],
        pickle.loads(pickle.dumps(Store(store.path))),
        [],
        roll._groups,
    )
    assert [best(store, each) for each in summaries] == [(f"p{n}", 8) for n in range(8)]
    monkeypatch.setattr(roll, "_groups", lambda *given: read.append(given[-1]) or groups(*given))
    assert (best(store, summaries[1]), read) == (("p1", 8), [])
    other.remove("p7")
    other.remove("p1")
    other.add("heir", {"0": summaries[1]})  # who gets the id that p7 had
    assert (best(store, summaries[1]), read) == (("heir", 7), [0, 2])


def test_a_search_follows_a_restored_backup(store, small):
    backup = store.path.read_bytes()
    store.add("gone", {"0": small[1][1]})
    store.remove("p1")
    assert best(store, small[1][1]) == ("gone", 8)
    store.path.write_bytes(backup)
    assert best(store, small[1][1]) == ("p1", 8)


def test_damaged_sketches_hide_nobody(store, small):
    sql(store, "UPDATE band_sketches SET sketch = zeroblob(length(sketch)) WHERE speaker < 4")
    sql(store, "DELETE FROM band_sketches WHERE speaker > 6")
    assert [best(store, each)[0] for each in small[1]] == [f"p{n}" for n in range(8)]


def test_a_released_store_is_searched_alike_before_and_after_it_gains_sketches(small, tmp_path):
    store = Store(shutil.copy(FORMATS / "store-1-network.db", tmp_path), neural=NETWORK)
    probe = store.engine.probe(*store.engine.summarise(EXAMPLES / "voice-a-2.flac"))
    before = store.search(probe)
    store.add("passing", {"0": small[1][0]})
    store.remove("passing")
    assert store.search(probe) == before
    assert sql(store, "SELECT count(DISTINCT speaker) FROM band_sketches") == [(2,)]
    assert sql(store, "SELECT * FROM sketches") == []


def test_an_emptied_store_says_so(store, small):
    best(store, small[1][0])
    for person in store.speakers():
        store.remove(person.name)
    with pytest.raises(earwitness.EarwitnessError) as caught:
        best(store, small[1][0])
    assert caught.value.code == "empty_store"


def test_busy_threads_let_another_program_write(store, small):
    done = threading.Event()

    def searches(_):
        while not done.is_set():
            assert best(store, small[1][2])[0] == "p2"

    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=20).execute('VACUUM')"
    with ThreadPoolExecutor(8) as threads:
        running = threads.map(searches, range(8))
        status = subprocess.run([sys.executable, "-c", script, store.path], check=False).returncode
        done.set()
        list(running)
    assert status == 0


def test_an_enrolment_that_has_returned_survives_a_kill(store):
    script = """
import os, sys, earwitness
earwitness.Store(sys.argv[1]).enroll("kept", earwitness.Source(sys.argv[2], spans=((0, 3),)))
os.kill(os.getpid(), 9)
"""
    command = [sys.executable, "-c", script, store.path, EXAMPLES / "voice-b.flac"]
    assert subprocess.run(command, check=False).returncode == -9
    assert store.identify(EXAMPLES / "voice-b.flac").candidates[0].speaker == "kept"
