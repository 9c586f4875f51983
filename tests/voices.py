"""Synthetic talkers: a glottal source through moving formants, different for every seed."""

import numpy as np
import soxr
from scipy.signal import lfilter

from earwitness.audio.reader import write_wav
from earwitness.features.analysis import Analysis
from earwitness.voices.front_end import FRONT_END, PAPER_FRONT_END

RATE = 16000
FORMANTS = {
    "AA": (730, 1090, 2440),
    "IY": (290, 2250, 3000),
    "UW": (310, 870, 2240),
    "EH": (530, 1840, 2480),
    "M": (260, 1100, 2300),
    "L": (380, 1250, 2800),
    "S": (2900, 4500, 6500),
}
WORDS = {
    "me": "M IY",
    "see": "S IY",
    "sue": "S UW",
    "ma": "M AA",
    "less": "L EH S",
    "mess": "M EH S",
    "loom": "L UW M",
    "seal": "S IY L",
}


def analyse(samples, rate, *rest, **more):
    """An analysis through the front end that a new model gets."""
    return Analysis(samples, rate, FRONT_END, *rest, **more)


def analyse_by_level(samples, rate):
    """An analysis of hums and other exact signals, which the trained detector knows for tunes."""
    return Analysis(samples, rate, PAPER_FRONT_END)


def speak(speaker, take, seconds=6.0):
    """Samples at 16 kHz and their transcript. Even speakers are low-pitched, odd ones high."""
    habits, rng = np.random.default_rng([1, speaker]), np.random.default_rng([2, speaker, take])
    pitch = habits.uniform(90, 140) * (1.7 if speaker % 2 else 1)
    tract = habits.uniform(0.9, 1.05) * (1.1 if speaker % 2 else 1)
    accent = {phone: tract * habits.normal(f, 0.05 * np.array(f)) for phone, f in FORMANTS.items()}
    pace = {phone: habits.uniform(0.08, 0.18) for phone in FORMANTS}
    liking = habits.dirichlet(np.full(len(WORDS), 4.0))
    # The pitch never rests on a note, or the speech detector would take the talker for a tune.
    sways, phases = 2 * np.pi * rng.uniform([0.5, 2.5], [1, 3.5]), rng.uniform(0, 2 * np.pi, 2)
    parts, words = [np.zeros(RATE // 5)], []
    while sum(map(len, parts)) < seconds * RATE:
        words.append(rng.choice(list(WORDS), p=liking))
        for phone in WORDS[words[-1]].split():
            length = int(RATE * pace[phone] * rng.uniform(0.8, 1.25))
            time = (sum(map(len, parts)) + np.arange(length)) / RATE
            melody = pitch * (1 + 0.11 * np.sin(np.outer(time, sways) + phases).sum(axis=1))
            parts.append(_phone(phone, accent[phone], melody, rng))
        parts.append(np.zeros(int(RATE * rng.choice([0.02, 0.05, 0.3]))))
    samples = np.concatenate([*parts, np.zeros(RATE // 5)])
    samples = lfilter([1, rng.uniform(-0.3, 0.3)], 1, samples) + rng.normal(0, 0.003, len(samples))
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32), " ".join(words)


def _phone(phone, formants, melody, rng):
    length, pulses = len(melody), np.diff(np.floor(np.cumsum(melody) / RATE), prepend=0)
    sound = rng.normal(0, 1, length) if phone == "S" else lfilter([1], [1, -0.7], pulses)
    for hertz in np.minimum(formants * rng.normal(1, 0.02, 3), 7600):
        radius = np.exp(-np.pi * (60 + hertz / 15) / RATE)
        sound = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hertz / RATE), radius**2], sound)
    loudness = 0.3 if phone in ("S", "M", "L") else 1
    return loudness * sound / sound.std() * np.hanning(length) ** 0.3


def write_corpus(folder, speakers, takes=4, seconds=6.0, rate=RATE):
    """A Kaldi data directory in which every recording is its own session."""
    folder.mkdir(parents=True)
    lists = {name: [] for name in ("wav.scp", "utt2spk", "utt2session", "text", "spk2gender")}
    for speaker in speakers:
        lists["spk2gender"].append(f"s{speaker} {'mf'[speaker % 2]}")
        for take in range(takes):
            name = f"s{speaker}-{take}"
            samples, text = speak(speaker, take, seconds)
            if rate != RATE:
                samples = telephone(samples)
            write_wav(folder / f"{name}.wav", samples, rate)
            lists["wav.scp"].append(f"{name} {name}.wav")
            lists["utt2spk"].append(f"{name} s{speaker}")
            lists["utt2session"].append(f"{name} {name}")
            lists["text"].append(f"{name} {text}")
    for name, lines in lists.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    return folder


def telephone(samples):
    """The samples at 8 kHz."""

    return soxr.resample(samples, RATE, 8000)
