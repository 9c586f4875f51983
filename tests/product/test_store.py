import json
import shutil
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import earwitness
from earwitness.base.errors import StoreError
from earwitness.store import search
from earwitness.store.roll import Roll


@pytest.fixture
def store(model, tmp_path):
    return earwitness.Store(tmp_path / "new folder" / "people?.db", model=model)


@pytest.fixture(scope="module")
def voiceprints(model, strangers):
    return earwitness.Engine(model).summarise(*(strangers / f"s{n}-0.wav" for n in range(100, 108)))


def test_enrol_verify_list_and_remove(run, model_file, strangers, tmp_path):
    where, files = ["--store", tmp_path / "s.db"], [strangers / f"s100-{n}.wav" for n in range(3)]
    assert run("speakers", "list", "--json", *where)[:2] == (0, "[]\n")
    assert run("enroll", "Zoë O'Neil", files[0], "--model", model_file, *where)[0] == 0
    assert run("enroll", "Zoë O'Neil", files[1], *where)[0] == 0
    assert stat.S_IMODE(where[1].stat().st_mode) == 0o600
    (person,) = json.loads(run("speakers", "list", "--json", *where)[1])
    assert (person["name"], person["recordings"]) == ("Zoë O'Neil", 2)

    found = json.loads(run("verify", "--speaker", "zoë o'neil", files[2], "--json", *where)[1])
    trial, enrolled = earwitness.Trials.of([("z", "s100-2")]), {"z": ["s100-0", "s100-1"]}
    listed = earwitness.score(trial, strangers, enrollments=enrolled, model=model_file).columns
    assert found["systems"]["gmm"] == pytest.approx(listed["gmm"][0], abs=0.05)  # rounded

    assert run("speakers", "remove", "Zoë O'Neil", *where)[0] == 0
    status, _, errors = run("verify", "--speaker", "Zoë O'Neil", files[2], *where)
    assert status == 2
    assert "nobody called" in errors


def test_one_recording_counts_once_under_any_file_name(store, strangers, tmp_path):
    copy = shutil.copy(strangers / "s100-0.wav", tmp_path / "copy.wav")
    first = store.enroll("a", strangers / "s100-0.wav", copy)
    assert store.enroll("a", copy) == first
    assert first.recordings == 1


def test_a_bad_recording_enrols_nothing(store, strangers, tmp_path):
    with pytest.raises(earwitness.AudioError):
        store.enroll("a", strangers / "s100-0.wav", tmp_path / "missing.wav")
    assert not store.path.exists()


def test_names_that_differ_only_in_case_are_not_merged_by_guess(store, voiceprints):
    store.add("Ann", {"1": voiceprints[0]})
    with pytest.raises(StoreError, match="already has 'Ann'"):
        store.add("ANN", {"2": voiceprints[1]})
    assert [person.recordings for person in store.speakers()] == [1]


def test_identify_ranks_and_its_shortlist_keeps_the_best(
    store, voiceprints, strangers, monkeypatch
):
    for number, voiceprint in enumerate(voiceprints):
        store.add(f"s{100 + number}", {"0": voiceprint})
    full = store.identify(strangers / "s104-1.wav", top=2)
    assert (full.candidates[0].speaker, full.enrolled) == ("s104", 8)
    monkeypatch.setattr(search, "SHORTLIST", 2)
    (best,) = store.identify(strangers / "s104-1.wav", top=1).candidates
    assert best.speaker == "s104"
    assert best.llr == pytest.approx(full.candidates[0].llr, rel=1e-14)  # BLAS rounds by shape
    store.remove("s104")
    assert store.identify(strangers / "s104-1.wav").speaker is None


def test_identify_names_a_voice_as_strictly_as_asked_and_never_picks_between_twins(run, tmp_path):
    examples = Path(__file__).parents[2] / "examples"
    first, second, other = (examples / f"voice-{name}.flac" for name in ("a-1", "a-2", "b"))
    store = earwitness.Store(tmp_path / "s.db")
    store.enroll("a", first)
    store.enroll("b", other)

    def identify(*options):
        status, output, _ = run("identify", second, "--store", store.path, "--json", *options)
        found = json.loads(output)
        assert status == (found["candidates"][0]["llr"] < found["threshold"])
        return status, found["speaker"], found["ambiguous"]

    assert identify() == (0, "a", False)
    assert identify("--false-alarm-rate", 1e-12) == identify("--prior", 1e-12) == (1, None, False)
    assert run("identify", second, "--store", store.path, "--prior", 50)[0] == 2
    store.enroll("twin", second)
    assert identify() == (1, None, True)


def test_an_enrolment_file_is_named_whatever_the_search_and_the_shortlist(
    store, voiceprints, strangers, monkeypatch
):
    file = strangers / "s104-1.wav"
    store.enroll("owner", file)
    store.add("other", {"0": voiceprints[1]})
    monkeypatch.setattr(Roll, "shortlist", lambda *_: [2])
    assert store.identify(file, false_alarm_rate=1e-12).speaker == "owner"
    store.enroll("twin", file)
    assert store.identify(file).ambiguous


def test_a_store_keeps_its_own_model(store, strangers, model):
    store.enroll("a", strangers / "s100-0.wav")
    expected = earwitness.verify(strangers / "s100-0.wav", strangers / "s100-1.wav", model=model)
    reopened = earwitness.Store(store.path).verify("a", strangers / "s100-1.wav")
    assert reopened.systems.pop("gmm") == pytest.approx(expected.systems.pop("gmm"), abs=0.05)
    assert reopened.systems == pytest.approx(expected.systems, abs=1e-9)  # only `gmm` is rounded
    with pytest.raises(StoreError, match="another model"):
        earwitness.Store(store.path, model=earwitness.load()).enroll("b", strangers / "s101-0.wav")


def test_removal_erases_the_name_and_every_voiceprint(store, model, voiceprints):
    store.add("kept", {"0": voiceprints[0]})
    secrets = {b"Erased Person", b"erased person"}
    for number in (1, 2, 3):
        store.add("Erased Person", {str(number): voiceprints[number]}, force=True)
        with closing(sqlite3.connect(store.path)) as database:
            for table, column in (
                ("pooled", "voiceprint"),
                ("recordings", "voiceprint"),
                ("band_sketches", "sketch"),
            ):
                for (blob,) in database.execute(f"SELECT {column} FROM {table} WHERE speaker = 2"):
                    secrets |= {blob[len(blob) * n // 7 :][:24] for n in (1, 2, 3, 4)}
    control = earwitness.Store(store.path.with_name("control.db"), model=model)
    control.add("kept", {"0": voiceprints[0]})
    secrets = {secret for secret in secrets if secret not in control.path.read_bytes()}
    assert sum(secret in store.path.read_bytes() for secret in secrets) > 20
    store.remove("Erased Person")
    assert not any(secret in store.path.read_bytes() for secret in secrets)
    assert sorted(store.path.parent.iterdir()) == [control.path, store.path]


def test_writers_at_once_lose_nothing_even_on_a_new_store(store, model, voiceprints):
    def add(number):
        other = earwitness.Store(store.path, model=model)
        other.add(f"p{number % 2}", {str(number): voiceprints[number]}, force=True)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(8)))
    assert [(p.name, p.recordings) for p in store.speakers()] == [("p0", 4), ("p1", 4)]


@pytest.mark.parametrize("first", [True, False])
def test_a_kill_in_mid_write_loses_only_the_unconfirmed(store, model_file, strangers, first):
    if not first:
        store.enroll("confirmed", strangers / "s100-0.wav")
    script = (
        "import os, sys, earwitness\n"
        "from earwitness.store import people\n"
        "people.sketch = lambda *_: os.kill(os.getpid(), 9)\n"
        "earwitness.Store(sys.argv[1], model=sys.argv[2]).enroll('lost', sys.argv[3])"
    )
    arguments = [store.path, model_file, strangers / "s101-0.wav"]
    assert subprocess.run([sys.executable, "-c", script, *arguments], check=False).returncode == -9
    store.enroll("later", strangers / "s102-0.wav")
    assert [person.name for person in store.speakers()] == ["confirmed", "later"][first:]


@pytest.mark.parametrize("kind", ["text", "foreign", "newer"])
def test_other_files_are_refused_and_left_alone(store, voiceprints, kind):
    store.add("a", {"0": voiceprints[0]})
    if kind == "text":
        store.path.write_text("my notes " * 50)
    else:
        with closing(sqlite3.connect(store.path)) as database:
            database.execute(
                f"PRAGMA {'user_version' if kind == 'newer' else 'application_id'} = 9"
            )
    before = store.path.read_bytes()
    causes = {"text": "not a database", "foreign": "other program", "newer": "upgrade"}
    with pytest.raises(StoreError, match=causes[kind]):
        store.add("b", {"0": voiceprints[1]})
    assert store.path.read_bytes() == before


NAMES = st.sampled_from(["ann", "Zoë", "x'); DROP TABLE speakers; --", "李", "=1+1", "%"])


@settings(max_examples=12)
@given(st.lists(st.tuples(NAMES, st.integers(-1, 3)), min_size=1, max_size=8))
def test_a_store_holds_what_a_dictionary_would(model, voiceprints, tmp_path_factory, steps):
    store, expected = earwitness.Store(tmp_path_factory.mktemp("s") / "s.db", model=model), {}
    for name, number in steps:
        if number >= 0:
            store.add(name, {str(number): voiceprints[number]}, force=True)
            expected.setdefault(name, set()).add(number)
        elif expected.pop(name, None):
            store.remove(name)
    found = {person.name: person.recordings for person in earwitness.Store(store.path).speakers()}
    assert found == {name: len(numbers) for name, numbers in expected.items()}
