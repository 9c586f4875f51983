"""Try a model on music and other sounds that its speech detector never heard.

    python recipes/check_detector.py DATA [--model M]

DATA is the folder of `train_ears.py`. The speech is that of LibriSpeech's held-out readers.
Every table is made in both bands, with no network from outside the model.
"""

import argparse
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import public_corpora

from earwitness import AudioError, Engine, Signal, Source
from earwitness.audio.channel import add_noise
from earwitness.audio.reader import RATE, read
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.features.bands import RATES, Band, resample
from earwitness.model.voiceprint import Summary
from earwitness.voices.front_end import PAPER_FRONT_END

_CUT = 10 * RATE


def cuts(folder: Path) -> list[list[Floats]]:
    """Up to three cuts of 10 s from each file, after the first 20 s of a long one."""
    clips = []
    for path in sorted(folder.rglob("*.*")):
        samples = read(Source(path, channel=1))[: 5 * _CUT][-3 * _CUT :]
        clips.append(np.array_split(samples, max(len(samples) // _CUT, 1)))
    return clips


def readers(data: Path) -> list[tuple[str | None, Floats]]:
    """The sex and 10 s of each held-out reader."""
    speech: dict[str | None, tuple[str | None, Floats]] = {}
    for each in public_corpora.corpora(data, held_out=True)[0].recordings:
        if each.speaker not in speech and len(samples := read(each.source)) >= _CUT:
            speech[each.speaker] = each.sex, samples[:_CUT]
    return list(speech.values())


class Check:
    def __init__(self, engine: Engine, band: Band) -> None:
        self.engine, self.band, self.front_end = engine, band, engine.extractor.front_end

    def speech(self, samples: Floats) -> np.ndarray:
        """The frames of some audio that the model would use."""
        analysis = self.front_end.analyse(samples, self.band)
        return analysis.speech & (analysis[screen] if (screen := self.front_end.screen) else True)

    def summary(self, samples: Floats) -> Summary | None:
        rate = RATES[self.band]
        try:
            return self.engine.summarise(Signal(resample(samples, RATE, rate), rate))[0]
        except AudioError:
            return None

    def same(self, pairs: Iterable[tuple[Summary | None, Summary | None]]) -> str:
        engine, decisions = self.engine, []
        for a, b in pairs:
            decisions.append(a and b and engine.judge(engine.enrol([a]), engine.probe(b)).decision)
        return f"{decisions.count('same')} of {len(decisions):,}"

    def sounds(self, name: str, clips: Sequence[list[Floats]]) -> None:
        every = [cut for clip in clips for cut in clip]
        share = np.concatenate([self.speech(cut) for cut in every]).mean()
        summaries = [self.summary(cut) for cut in every]
        used = f"{sum(each is not None for each in summaries)} of {len(every)}"
        print(f"| {name} | {share:.2%} | {used} | {self.same(combinations(summaries, 2))} |")

    def people(self, people: list[tuple[str | None, Floats]], music: list[list[Floats]]) -> None:
        rng, voices = np.random.default_rng(0), [samples for _, samples in people]
        clear = [Analysis(each, RATE, PAPER_FRONT_END).speech for each in voices]
        lost = np.concatenate([~self.speech(v)[c] for v, c in zip(voices, clear, strict=True)])
        print(f"\nOf the frames of {len(voices)} clean readers, {lost.mean():.1%} are lost.")

        time = np.arange(_CUT) / RATE - 4
        thump = np.float32(100) * np.sin(2 * np.pi * 40 * time) * np.exp(-np.abs(time) / 0.05)
        spoilt = {
            "a thump 40 dB above the speech": [v + v.std() * thump * (time > 0) for v in voices],
            "white noise at 5 dB": [add_noise(v, rng.normal(size=_CUT), snr=5) for v in voices],
        }
        plain = [self.summary(each) for each in voices]
        for name, versions in spoilt.items():
            refused = sum(self.summary(each.astype(np.float32)) is None for each in versions)
            print(f"With {name}, {refused} are refused.")

        pairs = [
            (a, b) for a, b in combinations(range(len(people)), 2) if people[a][0] == people[b][0]
        ]
        pairs = [pairs[each] for each in rng.permutation(len(pairs))[: len(music)]]

        def after(tune: Floats, voice: Floats) -> Summary | None:
            return self.summary(np.r_[tune * (voice.std() / (tune.std() + 1e-9)), voice])

        held = (
            (after(clip[0], voices[a]), after(clip[0], voices[b]))
            for (a, b), clip in zip(pairs, music, strict=True)
        )
        alone = self.same((plain[a], plain[b]) for a, b in pairs)
        print(f"Strangers are *same* in {alone} pairs, and after one tune in {self.same(held)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, help="instead of the bundled model")
    given = parser.parse_args()
    engine, people = Engine(given.model, neural="none"), readers(given.data)
    kinds = {kind: cuts(given.data / kind / "unheard") for kind in ("music", "songs", "sounds")}
    for band in RATES:
        check = Check(engine, band)
        print(f"\n| {band} band | Frames taken for speech | Cuts not refused | Pairs *same* |")
        print("| --- | ---: | ---: | ---: |")
        for name, clips in kinds.items():
            check.sounds(name, clips)
        check.people(people, kinds["music"] + kinds["songs"])


if __name__ == "__main__":
    main()
