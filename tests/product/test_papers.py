import shutil
from dataclasses import replace
from difflib import SequenceMatcher

import pytest
from praatio import textgrid
from voices import WORDS, speak, write_corpus

import earwitness
from earwitness.experiments import run as run_module
from earwitness.experiments import yardstick
from earwitness.experiments.papers import FIRST_PAPER, TABLES
from earwitness.stats.em import MixtureSettings
from earwitness.systems.by_sex import SexedSystem
from earwitness.systems.catalogue import as_published
from earwitness.systems.gmm import GmmSettings
from earwitness.units.alisp import AlispSettings
from earwitness.units.mlp_phones import MlpPhoneSettings
from earwitness.units.syllables import SyllableSettings

PAPER = earwitness.Settings.of("paper")
PHONES = replace(PAPER.phones, gaussians=2)
SMALL = replace(
    PAPER,
    alisp=AlispSettings(units=12, gaussians=2),
    phones=PHONES,
    syllables=SyllableSettings(MlpPhoneSettings(PHONES, hidden=(32,))),
    folds=2,
)


@pytest.fixture(scope="module")
def results(corpus, strangers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    earwitness.experiment(corpus, strangers, folder, settings=SMALL)
    return folder


def test_the_paper_preset_has_the_papers_systems_and_settings():
    assert set(PAPER.names()) == {*FIRST_PAPER, "prosody"}
    assert len(FIRST_PAPER) == 18
    assert (PAPER.method, PAPER.alisp.units, PAPER.alisp.gaussians) == ("svm", 64, 8)
    assert PAPER.recipes("telephone")["gmm"].settings.key == GmmSettings().key
    published = replace(PAPER, published=True).recipes("telephone")
    assert list(published) == list(PAPER.names())
    assert published["gmm"].key == PAPER.recipes("telephone")["gmm"].key
    assert published["prosody"].mixture.key == MixtureSettings(512).key
    for name in ("segmental", "alisp.lm2"):
        assert (
            PAPER.recipes("telephone")[name].settings.published.key == published[name].settings.key
        )


def test_every_row_of_every_table_is_written(results):
    assert [len(table.rows) for table in TABLES] == [21, 16, 5, 4, 4, 7]
    text = (results / "tables.md").read_text()
    assert "not trained" not in text
    for table in TABLES:
        lines = (results / "trials-pooled" / f"{table.name}.tsv").read_text().splitlines()
        assert [line.split("\t")[0] for line in lines[1:]] == [row.label for row in table.rows]
        assert (results / "trials-single" / f"{table.name}.png").stat().st_size > 5000
        assert text.count(table.title) == 2
        assert all(line.split("\t")[-1] for line in lines)  # as published


def test_the_curve_has_each_list_and_its_thinner_enrolments(results):
    section = (results / "tables.md").read_text().partition("amount of speech")[2]
    rows = [line.split(" | ") for line in section.splitlines() if line.startswith("| trials")]
    names = ["| trials-single", "| trials-pooled, enrolled on 1", "| trials-pooled"]
    assert sorted(row[0] for row in rows) == sorted(names)
    single, thinned, pooled = (next(row[1:] for row in rows if row[0] == name) for name in names)
    assert thinned == single  # since it keeps the first recording, which the single list enrols
    assert rows[-1][1:] == pooled
    assert int(pooled[0].split()[0]) > 1.5 * int(single[0].split()[0])


def test_the_papers_systems_tell_talkers_apart(results, strangers):
    found = earwitness.evaluate(results / "trials-pooled/scores.tsv", strangers / "trials-pooled")
    assert found.eer < 0.15
    for name in ("gmm", "segmental", "alisp.lm2", "phone.duration", "prosody"):
        assert found.systems[name].eer < 0.4, name
        assert found.systems[as_published(name)].eer < 0.4, name


def test_each_sex_has_its_own_background_and_nobody_states_one(results, strangers):
    model = earwitness.load(results / "model.ewm")
    assert isinstance(model.extractor.systems["telephone"]["gmm"], SexedSystem)
    scores = earwitness.read_scores(results / "trials-single/scores.tsv")
    verdict = earwitness.verify(strangers / "s100-0.wav", strangers / "s101-2.wav", model=model)
    assert verdict.llr == pytest.approx(scores.columns["llr"][1], abs=1e-4)
    assert verdict.decision != "same"


def test_a_second_run_reuses_finished_work_but_not_that_of_other_audio(
    results, corpus, strangers, tmp_path, monkeypatch
):
    folder, test = (
        shutil.copytree(results, tmp_path / "out"),
        shutil.copytree(strangers, tmp_path / "eval"),
    )
    scored, score_in = [], yardstick.score_in
    monkeypatch.setattr(
        yardstick, "score_in", lambda *a, **k: scored.append(1) or score_in(*a, **k)
    )
    monkeypatch.setattr(run_module, "write_tables", lambda *_: "")
    monkeypatch.setattr(GmmSettings, "train", lambda *_: pytest.fail("trained again"))
    earwitness.experiment(corpus, test, folder, settings=SMALL)
    assert not scored
    assert (folder / "model.ewm").read_bytes() == (results / "model.ewm").read_bytes()
    shutil.copy(test / "s100-1.wav", test / "s100-2.wav")
    earwitness.experiment(corpus, test, folder, settings=SMALL)
    assert scored


@pytest.mark.parametrize("units", ["phones", "syllables", "alisp"])
def test_segment_writes_the_same_units_in_every_form(run, results, strangers, tmp_path, units):
    audio, model = strangers / "s100-0.wav", results / "model.ewm"
    for suffix in ("TextGrid", "ctm", "lab"):
        output = tmp_path / f"out.{suffix}"
        assert run("segment", audio, "--units", units, "-o", output, "--model", model)[0] == 0
    start, end, name = (found := earwitness.segment(audio, units, model=model).intervals)[3]
    grid = textgrid.openTextgrid(str(tmp_path / "out.TextGrid"), includeEmptyIntervals=False)
    assert [tuple(entry) for entry in grid.getTier(units).entries] == found
    lines = [(tmp_path / f"out.{form}").read_text().splitlines()[3] for form in ("ctm", "lab")]
    assert lines[0] == f"s100-0 1 {start:.2f} {end - start:.2f} {name}"
    assert lines[1] == f"{round(start * 1e7)} {round(end * 1e7)} {name}"


def test_both_phone_recognisers_hear_what_was_said(results):
    model, (samples, text) = earwitness.load(results / "model.ewm"), speak(100, 5)
    said = " ".join(WORDS[word] for word in text.split()).split()
    vowels = [phone for phone in said if len(phone) == 2]
    for units, expected in ("phones", said), ("syllables", vowels):
        found = earwitness.segment((samples, 16000), units, model=model).intervals
        assert SequenceMatcher(None, expected, [name for *_, name in found]).ratio() > 0.7
    assert len(earwitness.plot_prosody((samples, 16000), 1, 3, model=model).axes) == 2


def test_without_transcripts_the_phone_systems_are_left_out(run, tmp_path):
    folder, output = write_corpus(tmp_path / "calls", range(8), takes=3, rate=8000), tmp_path / "m"
    (folder / "text").unlink()
    systems = ["--systems", "phone.lm2,prosody", "--preset", "paper"]
    status, _, errors = run("train", folder, "-o", output, *systems)
    assert status == 0
    assert "phone systems are left out" in errors
    assert list(earwitness.load(output).extractor.systems["telephone"]) == ["prosody"]
    status, _, errors = run(
        "segment", folder / "s0-0.wav", "-o", tmp_path / "x.ctm", "--model", output
    )
    assert status == 2
    assert "train one with phones among its units (--units)" in errors
