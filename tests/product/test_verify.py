import hashlib
import json
import math
import re
import wave
import zipfile
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import soundfile
from voices import RATE, speak, telephone

import earwitness
from earwitness.audio.reader import write_wav
from earwitness.verdict import decide
from earwitness.wording import ratio_text, statement

EXAMPLES = Path(__file__).parents[2] / "examples"


def said(speaker, take, seconds=6.0):
    return speak(speaker, take, seconds)[0], RATE


def test_the_bundled_model_tells_the_examples_apart(run):
    first, second, other = (EXAMPLES / f"voice-{name}.flac" for name in ("a-1", "a-2", "b"))
    status, output, _ = run("verify", first, second)
    assert (status, output.split(":")[0]) == (0, "same")
    status, output, _ = run("verify", first, other, "--json")
    assert (status, json.loads(output)["decision"]) == (1, "different")


def test_the_bundled_model_is_small_and_has_both_bands_and_all_units():
    assert (Path(earwitness.__file__).parent / "model/bundled.ewm").stat().st_size <= 25_000_000
    assert set(earwitness.load().backend.branches) == {"telephone", "full"}
    assert set(earwitness.load().segmenters) == {"alisp", "phones"}


def test_a_trained_model_tells_unseen_talkers_apart(model):
    same = earwitness.verify(said(100, 0), said(100, 1), model=model)
    other = earwitness.verify(said(100, 0), said(102, 1), model=model)
    assert same.llr > 0 > other.llr
    assert same.band == "full"
    assert same.systems.keys() == same.contributions.keys() == {"embedder", "gmm", "prosody"}


def test_the_order_of_two_recordings_hardly_matters():
    a, b = (EXAMPLES / f"voice-{name}.flac" for name in ("a-1", "a-2"))
    assert earwitness.verify(a, b).systems == pytest.approx(earwitness.verify(b, a).systems)


def test_one_telephone_call_moves_the_comparison_to_the_telephone_band(model):
    call = telephone(speak(100, 1)[0]), 8000
    verdict = earwitness.verify(said(100, 0), call, model=model)
    assert verdict.band == "telephone"
    assert verdict.quality[0].bandwidth > 6500 > verdict.quality[1].bandwidth


@pytest.mark.parametrize("change", ["quiet", "offset", "silence", "stereo", "one side", "integers"])
def test_recordings_as_they_come_give_the_clean_result(model, change):
    x = speak(100, 1)[0]
    changed = {
        "quiet": x * 1e-4,
        "offset": x + 0.25,
        "silence": np.r_[np.zeros(400 * RATE, np.float32), x],
        "stereo": np.stack([x, x], axis=1),
        "one side": np.stack([0 * x, x]),
        "integers": (x * 32767).astype(np.int16),
    }[change]
    clean, found = (earwitness.verify(said(100, 0), (y, RATE), model=model) for y in (x, changed))
    assert found.systems["gmm"] == pytest.approx(clean.systems["gmm"], rel=0.02)
    assert found.llr == pytest.approx(clean.llr, abs=0.25)
    assert found.decision == clean.decision


def test_a_recording_in_pieces_gives_nearly_the_result_of_the_whole(model):
    long = said(100, 1, seconds=70)
    whole = earwitness.verify(said(100, 0), long, model=model)
    front_end = replace(model.extractor.front_end, piece=20.0)
    model = replace(model, extractor=replace(model.extractor, front_end=front_end))
    pieces = earwitness.verify(said(100, 0), long, model=model)
    assert pieces.quality[1].seconds == pytest.approx(whole.quality[1].seconds, rel=0.02)
    assert pieces.systems == pytest.approx(whole.systems, rel=0.25, abs=0.3)
    assert pieces.systems != whole.systems


def test_each_side_has_its_own_channel_range_and_turns(run, model_file, tmp_path):
    left, right = (speak(speaker, 0, 14)[0][: 14 * RATE] for speaker in (100, 102))
    left, right = ((side * 32767).astype("<i2") for side in (left, right))
    with wave.open(str(call := tmp_path / "call.wav"), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.stack([left, right], axis=1).tobytes())
    (turns := tmp_path / "call.rttm").write_text("SPEAKER call 1 7 7 <NA> <NA> ann <NA> <NA>\n")
    status, _, errors = run("verify", call, call, "--model", model_file, "--voices", 1)
    assert status == 2
    assert "--channel" in errors

    options = ["--channel", "A", "--channel", "2", "--range", "0-7", "--range", "-"]
    options += ["--turns", "-", "--turns", turns]
    _, output, _ = run("verify", call, call, "--model", model_file, "--json", *options)
    sides = (left[: 7 * RATE], RATE), (right[7 * RATE :], RATE)
    expected = earwitness.verify(*sides, model=model_file).systems
    assert json.loads(output)["systems"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("missing", "no such file"),
        ("empty", "empty"),
        ("text", "audio"),
        ("truncated", "truncated|cut short"),
        ("silence", "no speech"),
        ("noise", "no speech"),
        ("tone", "no speech"),
        ("waves", "no speech"),
        ("engine", "no speech"),
        ("brief", "too little speech"),
        ("a few samples", "no speech"),
    ],
)
def test_bad_audio_gets_one_line_and_no_verdict(run, model_file, strangers, tmp_path, kind, cause):
    good, bad = strangers / "s100-0.wav", tmp_path / "bad file.wav"
    flac = Path(__file__).parents[2] / "examples" / "voice-b.flac"
    contents = {"empty": b"", "text": b"hello\n" * 99, "truncated": flac.read_bytes()[:90_000]}
    time = np.arange(5 * RATE) / RATE
    swell = 0.01 + np.sin(2 * time) ** 4
    sounds = {
        "waves": swell * np.random.default_rng(0).normal(0, 0.1, 5 * RATE),
        "engine": swell * (time * 90 % 1 - 0.5),
        "silence": np.zeros(5 * RATE),
        "noise": np.random.default_rng(0).normal(0, 0.1, 5 * RATE),
        "tone": np.sin(np.arange(5 * RATE) / 5) / 2,
        "brief": speak(1, 1)[0][: RATE * 3 // 4],
        "a few samples": np.linspace(0, 1, 9),
    }
    if kind in contents:
        bad.write_bytes(contents[kind])
    if kind in sounds:
        write_wav(bad, sounds[kind], RATE)
    status, output, errors = run("verify", good, bad, "--model", model_file)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert re.search(f"bad file.wav.*({cause})", errors, re.IGNORECASE)


@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "flipped", "other", "newer"])
def test_a_bad_model_gets_one_line_and_no_verdict(run, model_file, strangers, tmp_path, damage):
    data, path = model_file.read_bytes(), tmp_path / "bad.ewm"
    middle = len(data) // 2
    flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    if damage in ("other", "newer"):
        with zipfile.ZipFile(path, "w") as archive:
            header = {"format": "earwitness-model", "version": 99} if damage == "newer" else {}
            archive.writestr("model.json", json.dumps(header))
    elif damage != "missing":
        path.write_bytes({"empty": b"", "cut": data[:middle], "flipped": flipped}[damage])
    audio = strangers / "s100-0.wav"
    status, output, errors = run("verify", audio, audio, "--model", path)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert {"missing": "cannot be read", "newer": "upgrade"}.get(damage, "damaged") in errors
    assert "bad.ewm" in errors


def test_a_saved_model_is_the_same_model(model, model_file, tmp_path):
    model.save(tmp_path / "again.ewm")
    assert (tmp_path / "again.ewm").read_bytes() == model_file.read_bytes()
    assert (tmp_path / "again.ewm").stat().st_mode & 0o777 == 0o600
    assert b"/tmp" not in zipfile.ZipFile(model_file).read("model.json")


def test_priors_costs_and_false_accept_rates_move_the_threshold(model):
    def threshold(**choice):
        return earwitness.verify(said(100, 0), said(100, 1), model=model, **choice).threshold

    assert threshold() == pytest.approx(math.log(9.9))
    assert threshold(costs=earwitness.Costs(0.5, 1, 1)) == 0
    impostors = earwitness.verify(said(100, 0), said(100, 1), model=model).fusion.validation
    for rate in (0.1, 0.2):
        accepted = np.mean(impostors.nontargets.astype(float) >= threshold(false_accept_rate=rate))
        assert rate / 2 < accepted <= rate
    with pytest.raises(earwitness.EarwitnessError, match="supports false-accept rates from"):
        threshold(false_accept_rate=1e-7)


@pytest.mark.parametrize("enrolled", [False, True])
def test_the_false_accept_rate_decides(run, tmp_path, enrolled):
    """A trial is *same* at twice the share of impostors who reach its ratio, and not at half."""
    known, tested = tmp_path / "known.wav", tmp_path / "tested.wav"
    for file, name in ((known, "a-1"), (tested, "a-2")):
        soundfile.write(file, *soundfile.read(EXAMPLES / f"voice-{name}.flac", 32_000))
    plain, first = earwitness.verify(known, tested), [known]
    if enrolled:
        first = ["--speaker", "a", "--store", tmp_path / "s.db"]
        earwitness.Store(first[-1]).enroll("a", known)
    reaching = np.mean(plain.fusion.validation.nontargets >= plain.llr)
    statuses = [
        run("verify", *first, tested, "--false-accept-rate", rate)[0]
        for rate in (2 * reaching, reaching / 2)
    ]
    assert statuses == [0, 1]


def test_decisions_and_their_words():
    decisions = [decide(llr, math.log(9.9)) for llr in (2.3, 2.2, -2.2, -2.4)]
    assert decisions == ["same", "inconclusive", "inconclusive", "different"]
    ratios = [ratio_text(math.log(ratio)) for ratio in (1234567, 12.4, 3.14, 1, 0.004)]
    assert ratios == ["1,200,000", "12", "3.1", "1", "1/250"]
    assert "at least 250 times as likely from two" in statement(-math.log(250), bounded=True)
    assert "neither" in statement(0.3, bounded=False)


def test_the_report_is_one_page_in_which_names_stay_text(run, model_file, strangers, tmp_path):
    odd, page = tmp_path / "<script>é & co.wav", tmp_path / "case.html"
    odd.write_bytes((strangers / "s100-0.wav").read_bytes())
    run("verify", odd, strangers / "s100-1.wav", "--model", model_file, "--report", page)
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = text.append
    parser.feed(page.read_text())
    assert not {"script", "link"} & {tag for tag, _ in tags}
    assert all(found["src"].startswith("data:") for tag, found in tags if tag == "img")
    header = json.loads(zipfile.ZipFile(model_file).read("model.json"))
    digests = hashlib.sha256(odd.read_bytes()).hexdigest(), header["fingerprint"]
    for expected in (odd.name, *digests, "Median pitch", "train (16 speakers"):
        assert expected in "".join(text)
    assert str(tmp_path) not in "".join(text)


def test_an_output_never_replaces_an_input(run, strangers):
    audio = strangers / "s100-0.wav"
    before = audio.read_bytes()
    assert run("verify", audio, strangers / "s100-1.wav", "--report", audio)[0] == 2
    assert audio.read_bytes() == before
