import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import earwitness
from earwitness import EarwitnessError
from earwitness.archive import intake
from earwitness.archive.index import Content, open_index


def count(table):
    with closing(sqlite3.connect(earwitness.index_path())) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_a_changed_folder_costs_only_its_changes(folder, engine, analysed):
    before = earwitness.cluster(folder, model=engine)
    earwitness.audit(folder, model=engine)
    earwitness.search(folder / "ann/1.wav", folder, model=engine)
    (folder / "ann").rename(folder / "anne")
    assert earwitness.cluster(folder, model=engine).survey.voices == before.survey.voices
    assert analysed == []
    assert [line.split(": ")[0] for line in before.survey.set_aside] == [
        str(folder / "ann/notes.wav"),
        str(folder / "bob/quiet.wav"),
    ]

    # New bytes of the same length and date are still noticed.
    status, data = (path := folder / "bob/1.wav").stat(), path.read_bytes()
    path.write_bytes(data[:-2] + b"\1\1")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    earwitness.cluster(folder, model=engine)
    assert analysed == ["1.wav"]


def test_a_stopped_job_carries_on(folder, engine, analysed, tmp_path, monkeypatch):
    def stopping(items, label, total):
        for number, item in enumerate(items):
            if (label, number) == ("Analysing", 2):
                raise KeyboardInterrupt
            yield item

    index = tmp_path / "private/new.db"
    with monkeypatch.context() as patch:
        patch.setattr(intake, "track", stopping)
        with pytest.raises(KeyboardInterrupt):
            earwitness.cluster(folder / "bob", model=engine, index=index)
    analysed.clear()
    assert earwitness.cluster(folder / "bob", model=engine, index=index).survey.voices == 2
    assert analysed == ["quiet.wav"]
    if os.name == "posix":
        assert (index.stat().st_mode & 0o777, index.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_the_voices_of_deleted_files_leave_no_trace(folder, engine, indexed):
    with closing(sqlite3.connect(earwitness.index_path())) as database, database:
        database.execute("DELETE FROM files")  # those of the original folder
        prints = [data[1000:1064] for (data,) in database.execute("SELECT voiceprint FROM prints")]
    earwitness.cluster(folder, model=engine)
    size = earwitness.index_path().stat().st_size
    assert size < 60_000 + 50_000 * len(prints)
    shutil.rmtree(folder / "ann")
    (folder / "call.wav").unlink()
    earwitness.cluster(folder / "bob", model=engine)
    left = earwitness.index_path().read_bytes()
    assert count("prints") == 2 >= sum(each in left for each in prints)
    assert len(left) < size
    assert b"call.wav" not in left


def test_another_listener_hears_afresh(folder, engine, analysed, monkeypatch):
    front_end = replace(engine.extractor.front_end, least_speech=1000.0)
    extractor = replace(engine.extractor, front_end=front_end)
    monkeypatch.setattr(engine, "listener", replace(engine.listener, extractor=extractor))
    with pytest.raises(EarwitnessError, match="none of its recordings"):
        earwitness.cluster(folder / "bob", model=engine)
    assert len(analysed) == 3


def test_audio_in_memory_is_not_taken_for_a_file_of_its_name(folder, engine):
    posing = earwitness.Source(folder / "ann/2.wav", data=(folder / "bob/1.wav").read_bytes())
    sources = earwitness.Source(folder / "ann/1.wav"), posing
    corpus = earwitness.Corpus("two", tuple(map(earwitness.Recording, "ab", sources, strict=True)))
    assert len(earwitness.cluster(corpus, model=engine).people) == 2


def test_only_the_last_two_models_are_kept(tmp_path):
    def refusal(model):
        with open_index(tmp_path / "index.db", model) as index:
            hearing = index.hearing(Content("hash", "part"))
            index.add(Content("hash", "part"), model)
        return hearing and hearing.refusal

    assert list(map(refusal, "abacba")) == [None, None, "a", None, "b", None]


def test_nothing_else_is_taken_for_an_index(folder, engine):
    data = (recording := folder / "ann/1.wav").read_bytes()
    for place in (recording, folder):
        with pytest.raises(EarwitnessError, match="is not an index"):
            earwitness.cluster(folder, model=engine, index=place)
        with pytest.raises(EarwitnessError, match="is not an index"):
            earwitness.delete_index(place)
    assert recording.read_bytes() == data


@pytest.mark.parametrize(
    "damage",
    ["prints SET voiceprint = substr(voiceprint, 1, 99)", "voices SET voice = '['", None],
)
def test_a_damaged_index_says_to_delete_it(folder, engine, damage):
    if damage:
        with closing(sqlite3.connect(earwitness.index_path())) as database, database:
            database.execute(f"UPDATE {damage}")
    else:
        os.truncate(earwitness.index_path(), 9000)
    with pytest.raises(EarwitnessError, match="damaged; delete it"):
        earwitness.cluster(folder, model=engine)
    assert earwitness.delete_index()
    assert not earwitness.delete_index()


def test_an_index_in_another_format_is_emptied(folder):
    with closing(sqlite3.connect(earwitness.index_path())) as database:
        database.execute("PRAGMA user_version = 99")
    with open_index(earwitness.index_path(), "model") as index:
        assert index.files() == {}
    assert count("prints") == 0
