"""Looking after a store. The small models of format 1 stand in, so nothing here is trained."""

import json
import shutil
import sqlite3
import stat
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import soundfile
from voices import speak, telephone

import earwitness
from earwitness import Engine, Source, Store
from earwitness.audio import reader
from earwitness.features.network import open_network
from earwitness.store import entries

FORMATS, EXAMPLES = Path(__file__).parents[1] / "formats", Path(__file__).parents[2] / "examples"
MODEL, NETWORK = FORMATS / "model-1-network.ewm", FORMATS / "network.onnx"
RECALIBRATED, OTHER_EXTRACTOR = FORMATS / "model-1-calibrated.ewm", FORMATS / "model-1.ewm"
ENROLLED, TESTED = Source(EXAMPLES / "voice-a-1.flac", spans=((0, 4),)), EXAMPLES / "voice-a-2.flac"
ANN, BOB = 100, 103


def voice(speaker, take, seconds=4.0):
    return speak(speaker, take, seconds)[0], 16000


def scores(store, name="ann"):
    """Every system's score too, as the ratio alone may rest at its bound."""
    verdict = store.verify(name, voice(ANN, 9))
    return {"llr": verdict.llr, **verdict.systems}


def sql(store, statement, *values):
    with closing(sqlite3.connect(store.path)) as database, database:
        return database.execute(statement, values).fetchall()


@contextmanager
def refused(code, store, match=None):
    before = store.path.read_bytes()
    with pytest.raises(earwitness.EarwitnessError, match=match) as caught:
        yield
    assert caught.value.code == code
    assert store.path.read_bytes() == before


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Ann's audio is kept, and Bob's is not."""
    store = Store(tmp_path_factory.mktemp("store") / "people.db", model=MODEL, neural=NETWORK)
    store.enroll("ann", voice(ANN, 0), voice(ANN, 1), keep_audio=True)
    store.enroll("bob", voice(BOB, 0))
    return store.path


@pytest.fixture
def store(original, tmp_path):
    return Store(shutil.copy(original, tmp_path))


@pytest.fixture
def released(tmp_path):
    return Store(shutil.copy(FORMATS / "store-1-network.db", tmp_path), neural=NETWORK)


def test_show_and_remove_one_recording(store, run):
    where, before = ["--store", store.path, "--json"], scores(store)
    store.enroll("ann", voice(ANN, 2))
    shown = json.loads(run("speakers", "show", "ANN", *where)[1])["recordings"]
    assert [(each["audio"], each["band"]) for each in shown] == [(True, "full")] * 2 + [
        (False, "full")
    ]
    assert datetime.fromisoformat(shown[0]["added"]) <= datetime.now(UTC)
    assert shown[2]["id"] in run("speakers", "show", "ann", *where[:2])[1]
    for id in ("", shown[2]["id"][:3]):
        assert run("speakers", "remove", "ann", "--recording", id, *where)[0] == 2
    assert scores(store) != before
    assert run("speakers", "remove", "ann", "--recording", shown[2]["id"], *where)[0] == 0
    assert scores(store) == before
    assert store.remove_recording("bob", store.recordings("bob")[0].id) is None
    assert [person.name for person in store.speakers()] == ["ann"]


def test_removal_erases_kept_audio(store):
    pieces = [file[5000:5040] for (file,) in sql(store, "SELECT file FROM audio")]
    assert any(piece in store.path.read_bytes() for piece in pieces)
    store.remove_recording("ann", store.recordings("ann")[0].id)
    store.remove("ann")
    assert not any(piece in store.path.read_bytes() for piece in pieces)


def test_another_voice_is_refused_unless_forced(store):
    for name, others in (("ann", []), ("new", [voice(ANN, 2), voice(ANN, 3)])):
        with refused("different_voice", store, match="^intruder"):
            store.enroll(name, earwitness.Signal(*voice(BOB, 1), "intruder"), *others)
    assert store.enroll("ann", voice(BOB, 1), force=True).recordings == 3


def test_a_little_of_one_band_takes_nothing_from_the_other(store, caplog):
    def call(take, seconds):
        return telephone(voice(ANN, take, seconds)[0]), 8000

    before = scores(store), store.verify("ann", call(8, 4)).quality[0].seconds
    store.enroll("ann", call(2, 2), force=True)
    assert scores(store) == before[0]
    assert store.verify("ann", call(8, 4)).quality[0].seconds != before[1]
    store.enroll("caller", voice(ANN, 3, 2))
    store.enroll("caller", call(4, 12), force=True)
    assert store.verify("caller", voice(ANN, 9)).band == "telephone"
    assert "telephone band" in caplog.text


def test_score_pools_mixed_bands_as_the_store_does(tmp_path):
    files = {name: tmp_path / f"{name}.wav" for name in ("wide", "call", "wide-test", "call-test")}
    for take, (name, file) in enumerate(files.items()):
        samples, rate = voice(ANN, take, 2 if name == "call" else 4)
        soundfile.write(file, *((telephone(samples), 8000) if "call" in name else (samples, rate)))
    people = {"mixed": ["wide", "call"], "plain": ["wide"], "caller": ["call"]}
    store = Store(tmp_path / "s.db", model=(engine := Engine(MODEL, neural=NETWORK, jobs=1)))
    for name, own in people.items():
        store.enroll(name, *map(files.get, own), force=True)
    pairs = [(name, test) for name in people for test in ("wide-test", "call-test")]
    found = earwitness.score(
        earwitness.Trials.of(pairs), tmp_path, enrollments=people, model=engine
    )
    expected = [store.verify(name, files[test]).systems["gmm"] for name, test in pairs]
    assert found.columns["gmm"] == pytest.approx(expected, abs=1e-4)
    assert expected[0] == expected[2] != expected[4]


def test_a_store_remembers_its_network_and_says_when_it_is_missing(store, tmp_path):
    assert "neural" in store.verify("ann", voice(ANN, 9)).systems
    for name in ("ann", "new"):
        with refused("missing_network", store):
            Store(store.path, model=MODEL, neural="none").enroll(name, voice(ANN, 2))
    sql(store, "UPDATE networks SET location = ?", str(tmp_path / "gone.onnx"))
    with refused("missing_network", store, match="gone.onnx"):
        scores(store)
    Store(store.path, neural=NETWORK).enroll("ann", voice(ANN, 2))
    assert "neural" in store.verify("ann", voice(ANN, 9)).systems


def test_only_a_new_store_takes_a_network_by_default(tmp_path, monkeypatch):
    Store(tmp_path / "old.db", model=MODEL).enroll("ann", voice(ANN, 0))
    monkeypatch.setattr("earwitness.engine._default_network", lambda _: open_network(NETWORK))
    for name, count in (("old.db", 0), ("new.db", 1)):
        Store(tmp_path / name, model=MODEL).enroll("bob", voice(BOB, 0))
        assert len(Store(tmp_path / name).identify(voice(BOB, 1)).networks) == count


def test_a_released_store_is_not_weakened_for_want_of_its_network(released):
    with refused("missing_network", released):
        Store(released.path).enroll("voice a", TESTED)


def test_a_corpus_is_enrolled_from_one_decoding_of_each_file(run, tmp_path, monkeypatch):
    takes = {"ann/0": ANN, "ann/1": ANN, "ann/2": ANN, "ann/stray": BOB, "bob/0": BOB}
    for take, (name, speaker) in enumerate(takes.items()):
        (file := tmp_path / f"corpus/{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, *voice(speaker, take))
    (tmp_path / "corpus/bob/empty.wav").touch()
    decoded, decode = [], reader.decode
    monkeypatch.setattr(reader, "decode", lambda source: decoded.append(source) or decode(source))
    options = ["--store", tmp_path / "s.db", "--model", MODEL, "--neural", NETWORK, "--json"]
    found = json.loads(run("enroll", "--corpus", tmp_path / "corpus", *options)[1])
    assert [(p["name"], p["recordings"]) for p in found["people"]] == [("ann", 3), ("bob", 1)]
    assert [Path(line.split(": ")[0]).stem for line in found["set_aside"]] == ["stray", "empty"]
    assert len(decoded) == 6
    for wrong in (["ann"], ["ann", "--corpus", tmp_path], ["--corpus", tmp_path, "--channel", 1]):
        assert json.loads(run("enroll", *wrong, *options)[1])["error"]["code"] == "bad_usage"


def test_a_recording_too_long_to_hold_gives_the_same_entry(store, monkeypatch):
    before = scores(store)
    monkeypatch.setattr("earwitness.audio.held._HELD", 1)
    monkeypatch.setattr(entries, "_KEPT", 1)
    assert store.enroll("ann", voice(ANN, 0)).recordings == 2
    assert scores(store) == before
    with refused("too_long", store):
        store.enroll("ann", voice(ANN, 2), keep_audio=True)


def test_upgrade_to_another_back_end_needs_no_audio(store, run, tmp_path):
    scores(store)  # so that it is open while another program upgrades it
    options = ["--model", RECALIBRATED, "--store", store.path, "--json"]
    assert json.loads(run("speakers", "upgrade", *options)[1])["from_audio"] is False
    fresh = Store(tmp_path / "fresh.db", model=RECALIBRATED)
    fresh.enroll("bob", voice(BOB, 0))
    assert scores(store, "bob") == scores(fresh, "bob")


def test_upgrade_to_another_extractor_uses_kept_audio_or_changes_nothing(store, run, tmp_path):
    with refused("must_enrol_again", store, match="for 'bob';"):
        store.upgrade(OTHER_EXTRACTOR, force=True)
    plan = json.loads(run("speakers", "upgrade", "--dry-run", "--store", store.path, "--json")[1])
    assert (plan["upgraded"], plan["enrol_again"]) == (False, ["bob"])
    store.enroll("bob", voice(BOB, 1), keep_audio=True)
    with refused("must_enrol_again", store, match="force"):
        store.upgrade(OTHER_EXTRACTOR)
    dates = [each.added for each in store.recordings("ann")]
    assert store.upgrade(OTHER_EXTRACTOR, force=True).partly_kept == ["bob"]
    assert [person.recordings for person in store.speakers()] == [2, 1]
    assert [each.added for each in store.recordings("ann")] == dates
    fresh = Store(tmp_path / "fresh.db", model=OTHER_EXTRACTOR)
    fresh.enroll("ann", voice(ANN, 0), voice(ANN, 1), force=True)
    assert scores(store) == pytest.approx(scores(fresh), rel=0.05, abs=0.02)


def test_upgrade_adds_a_network_from_kept_audio(tmp_path):
    store = Store(tmp_path / "s.db", model=Engine(MODEL, neural=[]))
    store.enroll("ann", (40 * voice(ANN, 0)[0], 16000), keep_audio=True)
    before = store.verify("ann", voice(ANN, 9)).systems
    Store(store.path, neural=NETWORK).upgrade(MODEL)
    after = Store(store.path).verify("ann", voice(ANN, 9)).systems
    assert after.pop("neural") > 0
    assert after == pytest.approx(before, rel=1e-2)


@pytest.mark.parametrize("statement", ["DELETE FROM pooled WHERE speaker = 2", "COMMIT"])
def test_a_store_killed_during_upgrade_opens_with_everybody(released, statement):
    before = released.verify("voice a", TESTED).llr
    script = f"""
import os, sqlite3, sys, earwitness
def connect(*given, connect=sqlite3.connect, **more):
    database = connect(*given, **more)
    database.execute("PRAGMA cache_size = 1")  # so that changes reach the file before the end
    database.set_trace_callback(
        lambda sql: database.total_changes and {statement!r} in sql and os.kill(os.getpid(), 9)
    )
    return database
sqlite3.connect = connect
earwitness.Store(sys.argv[1]).upgrade(sys.argv[2])
"""
    command = [sys.executable, "-c", script, released.path, RECALIBRATED]
    assert subprocess.run(command, check=False).returncode == -9
    assert released.path.read_bytes() != (FORMATS / released.path.name).read_bytes()
    assert [person.name for person in released.speakers()] == ["voice a", "voice b"]
    assert released.verify("voice a", TESTED).llr == before


def test_a_released_store_has_every_command(released, tmp_path):
    before = released.verify("voice a", TESTED).llr
    (shown,) = released.recordings("voice a")
    assert (shown.added, shown.audio) == (None, False)
    released.export(tmp_path / "all.ews")
    copy = Store(tmp_path / "copy.db", neural=NETWORK)
    assert copy.import_(tmp_path / "all.ews") == released.speakers()
    assert Store(copy.path).verify("voice a", TESTED).llr == pytest.approx(before, abs=1e-4)
    assert released.upgrade(dry_run=True).enrol_again == ["voice a", "voice b"]
    assert released.enroll("voice a", ENROLLED, keep_audio=True).recordings == 1
    assert released.upgrade(dry_run=True).enrol_again == ["voice b"]
    Store(released.path).upgrade(RECALIBRATED)
    expected = json.loads((FORMATS / "model-1-calibrated.json").read_text())["llr"]
    assert Store(released.path).verify("voice a", TESTED).llr == pytest.approx(expected, abs=1e-2)
    assert Store(released.path).remove_recording("voice a", shown.id) is None


def test_export_and_import_move_one_person_or_all(store, run, tmp_path):
    file, copy = tmp_path / "people.ews", Store(tmp_path / "copy.db")
    file.touch(0o644)
    assert run("speakers", "export", "ANN", "-o", file, "--store", store.path)[0] == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert b'"bob"' not in file.read_bytes()
    assert run("speakers", "import", file, "--store", copy.path)[0] == 0
    assert (copy.recordings("ann"), scores(copy)) == (store.recordings("ann"), scores(store))
    store.export(file)
    assert [person.name for person in copy.import_(file, "Bob")] == ["bob"]
    assert copy.import_(file) == copy.speakers() == store.speakers()
    with refused("refused_output", store):
        store.export(store.path)
    with refused("unknown_name", copy):
        copy.import_(file, "eve")


def test_an_import_does_not_make_a_store_need_a_network(store, tmp_path):
    store.export(file := tmp_path / "people.ews", "bob")
    plain = Store(tmp_path / "plain.db", model=MODEL)
    plain.enroll("ann", voice(ANN, 0))
    plain.import_(file)
    assert plain.enroll("cat", voice(ANN, 1)).recordings == 1
    assert "neural" in Store(plain.path, neural=NETWORK).verify("bob", voice(BOB, 1)).systems


def test_import_is_checked_like_enrolment_and_is_all_or_nothing(store, tmp_path):
    store.export(file := tmp_path / "people.ews")
    other = Store(tmp_path / "other.db", model=MODEL, neural=NETWORK)
    other.enroll("bob", voice(ANN, 2))
    with refused("different_voice", other):
        other.import_(file)
    foreign = Store(tmp_path / "foreign.db", model=OTHER_EXTRACTOR)
    assert foreign.import_(file, "ann")[0].recordings == 2
    assert "segmental" in foreign.verify("ann", voice(ANN, 9)).systems
    with refused("must_enrol_again", foreign, match="'bob'"):
        foreign.import_(file)


@pytest.mark.parametrize("fault", ["missing", "cut", "flipped", "model", "newer"])
def test_a_bad_export_is_refused(store, tmp_path, fault):
    store.export(file := tmp_path / "people.ews")
    data = bytearray(file.read_bytes())
    data[-2000] ^= 1
    file.write_bytes({"flipped": data, "model": MODEL.read_bytes()}.get(fault, data[:-500]))
    if fault == "missing":
        file.unlink()
    elif fault == "newer":
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("speakers.json", '{"format": "earwitness-speakers", "version": 9}')
    with refused("bad_export", store, match="upgrade" if fault == "newer" else None):
        store.import_(file)


def test_a_damaged_voiceprint_is_an_error_and_can_be_mended(store):
    def damage(table):
        row, data = sql(store, f"SELECT rowid, voiceprint FROM {table} WHERE speaker = 1")[0]
        middle = len(data) // 2
        flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
        sql(store, f"UPDATE {table} SET voiceprint = ? WHERE rowid = ?", flipped, row)

    before = scores(store)
    damage("pooled")
    for call in (lambda: scores(store), lambda: store.identify(voice(BOB, 1))):
        with refused("damaged_voiceprint", store, match="'ann'"):
            call()
    store.upgrade(MODEL)
    assert scores(store) == before
    damage("recordings")
    with refused("damaged_voiceprint", store):
        store.upgrade(MODEL)
    assert [each.band for each in store.recordings("ann")].count(None) == 1
    store.enroll("ann", voice(ANN, 0), voice(ANN, 1))
    assert scores(store) == before


def test_nan_in_a_released_store_is_an_error(released):
    arrays = safetensors.numpy.load(sql(released, "SELECT voiceprint FROM pooled")[0][0])
    arrays["0"] = np.full_like(arrays["0"], np.nan)
    sql(released, "UPDATE pooled SET voiceprint = ?", safetensors.numpy.save(arrays))
    with refused("damaged_voiceprint", released):
        released.verify("voice a", TESTED)


def test_summaries_are_valid_only_under_the_same_front_end():
    extractor = earwitness.load(MODEL).extractor
    louder = replace(extractor, front_end=replace(extractor.front_end, level=1.0))
    fewer = extractor.only(["gmm"])
    assert [entries.reads(new, extractor) for new in (fewer, louder)] == [True, False]
    assert not entries.reads(extractor, fewer)


def test_a_stores_engine_and_people_give_the_stores_answers(store):
    engine, audio = store.engine, voice(ANN, 9)
    probe = engine.probe(*engine.summarise(audio))
    assert store.engine is engine
    assert engine.judge(store.pooled("ANN"), probe).systems == store.verify("ann", audio).systems
    assert store.search(probe, top=1) == replace(
        store.identify(audio, top=1), voice=None, voices=[]
    )
