from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter
from voices import analyse

from earwitness.audio.source import Source
from earwitness.corpus.recording import Recording
from earwitness.parallel.dataset import Dataset
from earwitness.units.labels import write_labels
from earwitness.units.lexicon import cmu_lexicon, read_lexicon, words
from earwitness.units.phones import PhoneSettings
from earwitness.units.utterances import UNKNOWN, script

RESONANCES = {"aa": 700, "iy": 2300, "tcl": 1400}


def utterance(seed):
    """Noise through one resonance a phone, at 8 kHz, and its labels."""
    rng, parts, labels, last = np.random.default_rng(seed), [], [], None
    for position in range(22):
        others = [phone for phone in RESONANCES if phone != last]
        last = "h#" if position in (0, 11, 21) else str(rng.choice(others))
        noise = rng.normal(size=int(rng.integers(12, 20)) * 80 * (2 if last == "h#" else 1))
        poles = [1, -1.9 * np.cos(2 * np.pi * RESONANCES.get(last, 0) / 8000), 0.9025]
        parts.append(0.01 * noise if last == "h#" else lfilter([1], poles, noise))
        start = labels[-1][1] if labels else 0.0
        labels.append((start, round(start + len(noise) / 8000, 2), last))
    return np.concatenate(parts), labels


@pytest.mark.parametrize("form", ["PHN", "lab", "TextGrid", "transcript"])
def test_phones_are_learnt_from_each_kind_of_label(tmp_path, form):
    (lexicon := tmp_path / "lexicon").write_text("Ä aa\nEE iy\nT tcl\n", encoding="utf-8")
    data = []
    for seed in range(12):
        samples, labels = utterance(seed)
        path, spelling = tmp_path / f"{seed}.{form}", {"aa": "ä,", "iy": "Ee", "tcl": "t"}
        text = " ".join(spelling[name] for *_, name in labels if name != "h#")
        if form == "PHN":
            path.write_text("".join(f"{a * 16e3:.0f} {b * 16e3:.0f} {p}\n" for a, b, p in labels))
        elif form != "transcript":
            write_labels(labels, path, duration=labels[-1][1], tier="phones", recording="x")
        given = {"text": text} if form == "transcript" else {"phones": path}
        data.append(analyse(samples, 8000, Recording(str(seed), Source(path), **given)))
    recogniser = PhoneSettings(read_lexicon(lexicon), gaussians=1).train(Dataset.of(data))

    samples, labels = utterance(99)
    found, spoken = analyse(samples, 8000)[recogniser], [row for row in labels if row[2] != "h#"]
    assert [recogniser.names[label] for label in found.labels] == [row[2] for row in spoken]
    assert np.median(np.abs(found.starts / 100 - [row[0] for row in spoken])) < 0.04


def test_transcripts_lose_their_case_and_punctuation():
    assert words("“Don’t,” she said--twice… (Zoë)") == ["don't", "she", "said", "twice", "zoë"]


def test_an_unknown_word_is_kept_as_a_gap_and_another_language_is_not_used():
    def said(text):
        return script(Recording("a", Source(Path("a")), text=text), cmu_lexicon())

    found = said("The cat sat qwzx")
    assert ("DH", "AH") in found[0]
    assert found[3] == ((UNKNOWN,) * 3,)
    assert said("żółć gęślą jaźń") == []
