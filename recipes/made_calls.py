"""Make conversations, and recordings of one person, on which to tune the diarizer.

    python recipes/made_calls.py DATA OUT

The people are those whom the bundled model never heard. OUT gets `calls/` and `meetings/`, each
with `audio/` and `reference.rttm`.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import public_corpora

from earwitness import Corpus, Recording
from earwitness.audio.channel import simulate_channel
from earwitness.audio.reader import RATE, read, write_wav
from earwitness.audio.rttm import Turn
from earwitness.base.types import Floats
from earwitness.features.bands import resample
from earwitness.voices.front_end import FRONT_END

# Each person on a telephone line of their own, all on one line, all as they were recorded, and all
# before one distant microphone.
_SETTINGS = {"lines": 8000, "room": 8000, "wide": RATE, "far": RATE}
_CONVERSATIONS = {"LibriSpeech": 105, "speechocean762": 9, "CREMA-D": 6}
_SINGLES = {"LibriSpeech": 180, "speechocean762": 24, "CREMA-D": 24, "AN4": 24}
_VOICES = (2, 2, 3, 2, 2, 4, 2)
_MEETINGS = 45
_PAUSE = 30  # frames that end a turn in the reference

Made = tuple[str, str, Floats, list[Turn]]
"""A recording's name, setting, tracks and turns."""


def sittings(corpus: Corpus, rng: np.random.Generator, count: int) -> list[list[Recording]]:
    """One session each of so many people, who are of one sex more often than not."""
    people = defaultdict(lambda: defaultdict(list))
    sex = rng.choice(["f", "m", "any"])
    for each in corpus.recordings:
        if sex in ("any", each.sex) or each.sex is None:
            # An actor's moods were recorded in one sitting.
            people[each.speaker][corpus.name == "CREMA-D" or each.session].append(each)
    chosen = (list(people[name].values()) for name in rng.choice(list(people), count, False))
    return [max(sessions, key=len) for sessions in chosen]


def speech_of(recordings: Sequence[Recording], rng: np.random.Generator) -> Iterator[Floats]:
    """Phrases, each of which is trimmed to its speech, without end."""
    while True:
        for index in np.roll(np.arange(len(recordings)), rng.integers(len(recordings))):
            samples = read(recordings[index].source)
            frames = np.flatnonzero(FRONT_END.analyse(samples, "telephone").speech)
            for run in np.split(frames, np.flatnonzero(np.diff(frames) > _PAUSE) + 1):
                if len(run) > 20:
                    yield samples[run[0] * 160 : run[-1] * 160] / samples.std()


def converse(
    people: Sequence[Iterator[Floats]], seconds: float, haste: float, rng: np.random.Generator
) -> tuple[Floats, list[Turn]]:
    """A track for each person. Turns last 0.5 to 15 s, and one in five cuts in on the last.

    With a `haste` above 1, turns are so many times shorter, and cut in more often and earlier.
    """
    tracks, turns = np.zeros((len(people), round((seconds + 16) * RATE)), np.float32), []
    shares, gains = rng.dirichlet([4] * len(people)), 10 ** rng.normal(0, 0.15, len(people))
    time, waiting, who = 0.3, list(range(1, len(people))), 0
    while time < seconds:
        left = np.clip(rng.lognormal(1.1, 0.8) / haste, 0.5, 15)
        while left > 0.3:
            phrase = next(people[who])[: round(left * RATE)]
            tracks[who, (at := round(time * RATE)) : at + len(phrase)] += gains[who] * phrase
            turns.append(Turn(time, time + len(phrase) / RATE, str(who)))
            step = len(phrase) / RATE + rng.uniform(0.3, 0.7)
            time, left = time + step, left - step
        start, end = turns[-1][:2]
        if len(people) > 1:
            cut_in = rng.random() < 0.2 * haste
            time = max(start, end - rng.uniform(0, haste)) if cut_in else end + rng.exponential(0.4)
            others = shares * (np.arange(len(people)) != who)
            who = waiting.pop() if waiting else rng.choice(len(people), p=others / others.sum())
    return tracks[:, : round((max(turn.end for turn in turns) + 0.3) * RATE)], turns


def mix(tracks: Floats, setting: str, rng: np.random.Generator) -> Floats:
    rate = _SETTINGS[setting]
    parts = [
        resample(each, RATE, rate) for each in (tracks if setting == "lines" else [sum(tracks)])
    ]
    if setting != "wide":
        parts = [simulate_channel(each, rate=rate, rng=rng) for each in parts]
    mixed = sum(each[: min(map(len, parts))] for each in parts)
    return 0.9 * mixed / np.abs(mixed).max()


def calls(corpora: Sequence[Corpus], rng: np.random.Generator) -> Iterator[Made]:
    for corpus in corpora:
        counts = [_VOICES[i % len(_VOICES)] for i in range(_CONVERSATIONS.get(corpus.name, 0))]
        for index, count in enumerate(counts + [1] * _SINGLES.get(corpus.name, 0)):
            setting = list(_SETTINGS)[index % 3]
            seconds = np.exp(rng.uniform(*np.log((8 * count, 150) if count > 1 else (4, 70))))
            people = [speech_of(each, rng) for each in sittings(corpus, rng, count)]
            name = f"{setting}-{corpus.name[:3]}-{count}-{index}"
            yield name, setting, *converse(people, seconds, 1, rng)


def meetings(corpus: Corpus, rng: np.random.Generator) -> Iterator[Made]:
    for index in range(_MEETINGS):
        people = [speech_of(each, rng) for each in sittings(corpus, rng, 2 + index % 3)]
        yield f"far-{len(people)}-{index}", "far", *converse(people, 30, 2.5, rng)


def write(folder: Path, recordings: Iterator[Made], rng: np.random.Generator) -> None:
    lines = []
    for name, setting, tracks, turns in recordings:
        write_wav(folder / "audio" / f"{name}.wav", mix(tracks, setting, rng), _SETTINGS[setting])
        lines += [
            f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> {who} <NA> <NA>\n"
            for start, end, who, _ in turns
        ]
    (folder / "reference.rttm").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    corpora = public_corpora.corpora(given.data, held_out=True)
    first, second = np.random.default_rng(0), np.random.default_rng(1)
    write(given.out / "calls", calls(corpora, first), first)
    write(given.out / "meetings", meetings(corpora[0], second), second)


if __name__ == "__main__":
    main()
