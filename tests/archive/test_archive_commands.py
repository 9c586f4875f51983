import csv
import json
import os
import shutil
from pathlib import Path

import pytest
import soundfile
from stand_in import MODEL, NETWORK

import earwitness
from earwitness import EarwitnessError
from earwitness.archive import duplicates

EMBEDDED = "--neural", "none", "--jobs", "1"


def labels(appearances):
    return {each.label for each in appearances}


ANN = {"ann/1.wav", "ann/2.wav", "call.wav, voice 1"}
BOB = {"bob/1.wav", "bob/2.wav", "call.wav, voice 2"}


def test_cluster_writes_each_voice_with_its_own_times(folder, engine):
    found = earwitness.cluster(folder, model=engine)
    assert [labels(own) for own in found.people.values()] == [ANN, BOB]
    found.save(folder / "people.csv")
    moved = folder.rename(folder.with_name("moved"))
    recordings = earwitness.read_corpus(moved / "people.csv").recordings
    assert [each.speaker for each in recordings] == [row.speaker for row in found.rows]
    assert recordings[0].source == earwitness.Source(moved / "ann/1.wav")
    first, second = (each.source for each in recordings[-2:])
    change = soundfile.info(moved / "ann/2.wav").duration
    assert (first.channel, second.channel) == (1, 2)
    assert first.spans[-1][1] < change + 0.5 < second.spans[0][0] + 1


def test_names_stay_text(folder, engine, run, tmp_path):
    names = ["=1+1.wav", "-2.wav", '#a, "b";.wav', "<i>.wav", "<i>.wave", " 3.wav"]
    (odd := tmp_path / "odd").mkdir()
    for name in names:
        shutil.copy(folder / "ann/1.wav", odd / name)
    page, table = tmp_path / "page.html", odd / "people.csv"
    assert run("cluster", odd, "-o", table, "--report", page, *EMBEDDED)[0] == 0
    with table.open(newline="") as file:
        assert not [
            cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))
        ]
    listed = [each.source.path for each in earwitness.read_corpus(table).recordings]
    assert listed == sorted(odd / name for name in names)
    assert "<i>" not in page.read_text()
    assert "&lt;i&gt;.wave" in page.read_text()


def test_cluster_replaces_only_its_own_manifest(folder, run):
    (mine := folder / "mine.csv").write_text("path,speaker\nann/1.wav,ann\n")
    status, _, errors = run("cluster", folder, "-o", mine, *EMBEDDED)
    assert (status, mine.read_text()) == (2, "path,speaker\nann/1.wav,ann\n")
    assert "name another file" in errors


def test_search_gives_the_ratio_of_verify_and_the_times(folder, engine, run, tmp_path):
    query, page = folder / "ann/1.wav", tmp_path / "page.html"
    status, output, errors = run("search", query, folder, "--json", "--report", page, *EMBEDDED)
    found = json.loads(output)
    hits = {Path(hit["path"]).relative_to(folder).as_posix(): hit for hit in found["hits"]}
    assert (status, hits.keys()) == (0, {"ann/1.wav", "ann/2.wav", "call.wav"})
    assert [hit["llr"] for hit in found["hits"]] == sorted(h["llr"] for h in hits.values())[::-1]
    verdict = engine.verify(query, folder / "ann/2.wav")
    assert hits["ann/2.wav"]["llr"] == pytest.approx(verdict.llr, abs=0.1)
    assert hits["call.wav"]["turns"][-1][1] < soundfile.info(folder / "ann/2.wav").duration + 0.5
    assert (len(found["misses"]), found["voices"], len(found["set_aside"])) == (3, 6, 2)
    assert "notes.wav" in errors
    assert "call.wav, voice 1" in page.read_text()
    assert run("search", query, folder / "bob", *EMBEDDED)[1].startswith("0 hits among 2 voices")


def test_search_takes_a_name_or_bytes(folder, engine, tmp_path):
    store = earwitness.Store(tmp_path / "people.db", model=engine)
    store.enroll("ann", folder / "ann/1.wav")
    assert labels(earwitness.search(None, folder, speaker="ann", store=store).hits) == ANN
    data = (folder / "bob/1.wav").read_bytes()
    assert labels(earwitness.search(data, folder, model=engine).hits) == BOB


@pytest.mark.parametrize("networks", [(NETWORK, "none"), ("none", NETWORK)])
def test_a_person_is_sought_with_other_networks_than_they_were_enrolled_with(
    folder, tmp_path, networks
):
    (enrolling, searching), path = networks, tmp_path / "people.db"
    earwitness.Store(path, model=MODEL, neural=enrolling).enroll("ann", folder / "ann/1.wav")
    store = earwitness.Store(path, neural=searching)
    found = earwitness.search(None, folder, speaker="ann", store=store)
    ratios = {each.label: each.llr for each in found.hits + found.misses}
    expected = store.verify("ann", folder / "ann/2.wav").llr
    assert ratios["ann/2.wav"] == pytest.approx(expected, abs=0.1)


def test_the_shortlist_grows_to_hold_every_hit(folder, engine, monkeypatch):
    monkeypatch.setattr("earwitness.archive.finding._SHORTLIST", 2)
    assert labels(earwitness.search(folder / "ann/1.wav", folder, model=engine).hits) == ANN


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("search", "call.wav", "."), "several_voices"),
        (("search", "bob/quiet.wav", "."), "no_speech"),
        (("search", "absent.wav", "."), "file_not_found"),
        (("search", "."), "bad_usage"),
        (("search", "--speaker", "ann", "--channel", "1", "."), "bad_usage"),
        (("search", "ann/1.wav", ".", "--store", "people.db"), "invalid_request"),
        (("cluster", "empty"), "empty_corpus"),
        (("cluster", "absent"), "list_not_found"),
        (("audit", "bob"), "bad_corpus"),
    ],
)
def test_bad_requests_say_why(folder, run, monkeypatch, arguments, code):
    monkeypatch.chdir(folder)
    Path("empty").mkdir()
    status, output, _ = run(*arguments, "--json", *EMBEDDED)
    assert (status, json.loads(output)["error"]["code"]) == (2, code)


@pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
def test_what_cannot_be_read_is_set_aside(folder, engine, monkeypatch):
    (folder / "link.wav").symlink_to("absent.wav")
    os.mkfifo(folder / "pipe.wav")
    listing = Path.iterdir

    def closed(path):
        if path.name == "ann":
            raise PermissionError(13, "Permission denied", str(path))
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", closed)
    survey = earwitness.cluster(folder, model=engine).survey
    names = [Path(line.split(": ")[0]).name for line in survey.set_aside]
    assert (names, survey.recordings) == (["ann", "quiet.wav", "link.wav", "pipe.wav"], 3)


def test_audit_finds_a_wrong_name_and_its_copy(folder, run, tmp_path):
    shutil.copy(folder / "ann/2.wav", folder / "bob/3.wav")
    status, output, _ = run("audit", folder, "--json", "--report", tmp_path / "a.html", *EMBEDDED)
    found = json.loads(output)
    assert status == 0
    assert [(m["id"], m["speaker"], m["suggested"]) for m in found["mislabelled"]] == [
        ("bob/3", "bob", "ann")
    ]
    assert [(d["ids"], d["kind"]) for d in found["duplicates"]] == [(["ann/2", "bob/3"], "copy")]
    assert found["same_person"] == []
    assert f"{folder / 'call.wav'}: has no speaker" in found["set_aside"]
    assert "is a copy of" in (tmp_path / "a.html").read_text()
    assert "bob/3      bob" in run("audit", folder, *EMBEDDED)[1]


def test_audit_finds_two_names_and_judges_a_call_by_its_best_voice(folder, engine):
    rows = "ann/1.wav,ann\nann/2.wav,anne\nbob/1.wav,bob\nbob/2.wav,bob\ncall.wav,bob\n"
    (folder / "list.csv").write_text("path,speaker\n" + rows)
    found = earwitness.audit(folder / "list.csv", model=engine)
    assert [pair.speakers for pair in found.same_person] == [("ann", "anne")]
    assert found.mislabelled == []


def test_a_copy_in_another_coding_is_found_once_and_remembered(folder, engine, monkeypatch):
    samples, rate = soundfile.read(folder / "ann/1.wav")
    soundfile.write(folder / "ann/3.ogg", samples[rate // 10 :] / 2, rate)
    (found,) = earwitness.audit(folder, model=engine).duplicates
    assert (found.original.id, found.recording.id, found.kind) == ("ann/1", "ann/3", "same")
    monkeypatch.setattr(duplicates, "_share", None)
    assert earwitness.audit(folder, model=engine).duplicates == [found]


def test_the_index_is_shown_and_deleted(folder, run):
    path = earwitness.index_path()
    assert run("index")[1] == f"{path}: {path.stat().st_size / 1e6:.1f} MB\n"
    assert json.loads(run("index", "--delete", "--json")[1])["deleted"]
    assert not path.exists()


@pytest.mark.parametrize(
    ("cells", "spans"), [('"1:00-1:30, 2.5-4",,', ((2.5, 4), (60, 90))), (",2,3", ((2, 3),))]
)
def test_a_manifest_row_may_have_several_ranges(tmp_path, cells, spans):
    (path := tmp_path / "list.csv").write_text(f"path,Ranges,start,end\na.wav,{cells}\n")
    assert earwitness.read_corpus(path).recordings[0].source.spans == spans


@pytest.mark.parametrize("cells", ["4-2,,", "04-Feb,,", "1-2,1,2"])
def test_unclear_ranges_are_refused(tmp_path, cells):
    (path := tmp_path / "list.csv").write_text(f"path,ranges,start,end\na.wav,{cells}\n")
    with pytest.raises(EarwitnessError, match="line 2") as raised:
        earwitness.read_corpus(path)
    assert raised.value.code == "unclear_times"
