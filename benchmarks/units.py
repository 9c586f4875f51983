"""Accuracy and speed of a model's recognisers, beside PocketSphinx's phone loop.

    python benchmarks/units.py MODEL CORPUS --calls 40

MODEL comes from `train --preset paper`, and CORPUS needs English transcripts. Errors are counted
against the nearest of the lexicon's pronunciations, on calls whose every word it has. Times are
CPU seconds from samples to units.

PocketSphinx runs its stock wideband model on the calls upsampled to 16 kHz, so half of the band
that it expects is empty. Its errors, and the time that its beam search takes, are not its best.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder, get_model_path
from sklearn.metrics import mutual_info_score
from threadpoolctl import threadpool_limits

import earwitness
from earwitness.audio.reader import read
from earwitness.base.types import Floats
from earwitness.corpus.recording import Recording
from earwitness.features.analysis import Analysis
from earwitness.features.bands import resample
from earwitness.features.spectrum import FRAME_RATE
from earwitness.stats.hmm import STATES
from earwitness.systems.by_sex import SexedSegmenter
from earwitness.units.lexicon import cmu_lexicon, words
from earwitness.units.phones import PhoneRecogniser
from earwitness.units.segmentation import Segmentation, Segmenter
from earwitness.units.syllables import PhoneSyllables
from earwitness.units.utterances import Script, script
from earwitness.voices.front_end import FRONT_END

RATE = 8000


@dataclass(frozen=True)
class Call:
    recording: Recording
    samples: Floats

    def analysis(self) -> Analysis:
        return Analysis(self.samples, RATE, FRONT_END, self.recording)


def read_calls(corpus: Path, count: int) -> list[Call]:
    recordings = [
        each
        for each in earwitness.read_corpus(corpus).recordings
        if each.text and all(word in cmu_lexicon() for word in words(each.text))
    ]
    chosen = [recordings[i] for i in np.random.default_rng(0).permutation(len(recordings))[:count]]
    return [Call(each, read(each.source, rate=RATE)) for each in chosen]


def errors(heard: Sequence[str], said: Script) -> int:
    """The least substitutions, insertions and deletions, over every choice of pronunciations."""
    phones, steps = np.array(heard, str), np.arange(len(heard) + 1)
    costs = steps
    for word in said:
        options = []
        for pronunciation in word:
            row = costs
            for phone in pronunciation:
                row = np.minimum(row + 1, np.r_[row[0] + 1, row[:-1] + (phones != phone)])
                row = np.minimum.accumulate(row - steps) + steps
            options.append(row)
        costs = np.min(options, axis=0)
    return int(costs[-1])


def error_rate(heard: Sequence[Sequence[str]], calls: Sequence[Call]) -> float:
    scripts = [script(call.recording, cmu_lexicon()) for call in calls]
    return sum(map(errors, heard, scripts, strict=True)) / sum(
        len(w[0]) for each in scripts for w in each
    )


def recognise(segmenter: Segmenter, calls: Sequence[Call]) -> tuple[list[Segmentation], float]:
    calls[0].analysis()[segmenter]  # loads compiled code
    start = time.process_time()
    found = [call.analysis()[segmenter] for call in calls]
    return found, time.process_time() - start


def pocketsphinx(calls: Sequence[Call]) -> tuple[list[list[str]], float]:
    """Its US English model and phone language model, with the beams that its manual gives."""
    loop = get_model_path("en-us/en-us-phone.lm.bin")
    decoder = Decoder(allphone=loop, lm=None, lw=2.0, beam=1e-20, pbeam=1e-20, loglevel="FATAL")
    heard, seconds = [], 0.0
    for call in calls:
        samples = resample(call.samples, RATE, 16000)
        data = (samples / np.abs(samples).max() * 20000).astype("<i2").tobytes()
        start = time.process_time()
        decoder.start_utt()
        decoder.process_raw(data, full_utt=True)
        decoder.end_utt()
        seconds += time.process_time() - start
        heard.append([s.word for s in decoder.seg() if s.word.isalpha() and s.word != "SIL"])
    return heard, seconds


def describe_alisp(alisp: Segmenter, phones: PhoneRecogniser, calls: Sequence[Call]) -> None:
    """Each sex has its own units, so each is measured on the calls that it is chosen for."""
    groups = {"ALISP": list(calls)}
    if isinstance(alisp, SexedSegmenter):
        female = [call.analysis()[alisp.detector] >= 0 for call in calls]
        groups = {
            f"ALISP, {sex}": [
                c for c, f in zip(calls, female, strict=True) if f == (sex == "female")
            ]
            for sex in ("female", "male")
        }
    for name, own in groups.items():
        units, spoken, rng = [], [], np.random.default_rng(0)
        found = recognise(alisp, own)[0]
        for call, each in zip(own, found, strict=True):
            if (path := phones.force(call.analysis(), cmu_lexicon())) is not None:
                mixed = Segmentation(
                    rng.permutation(each.labels), each.starts, each.state_durations
                )
                labels = np.stack([s.frame_labels(len(path)) for s in (each, mixed)])
                units.append(labels[:, labels[0] >= 0])
                spoken.append(path[labels[0] >= 0] // STATES)
        bits = [mutual_info_score(u, np.hstack(spoken)) / np.log(2) for u in np.hstack(units)]
        labels = np.hstack([each.labels for each in found])
        rate = len(labels) * FRAME_RATE / sum(each.durations.sum() for each in found)
        print(
            f"{name}: {rate:.1f} units a second, {len(set(labels))} of {len(alisp.names)} in use, "
            f"{bits[0]:.2f} bits of information about the phone ({bits[1]:.2f} by chance)"
        )


def compare(model: earwitness.Model, calls: Sequence[Call]) -> None:
    hours = sum(len(call.samples) for call in calls) / RATE / 3600
    phones, syllables = model.segmenters["phones"], model.segmenters.get("syllables")
    assert isinstance(phones, PhoneRecogniser)
    recognisers = {"HMM phones": phones, "ALISP units": model.segmenters["alisp"]}
    if isinstance(syllables, PhoneSyllables):
        recognisers["MLP phones"] = syllables.phones
    heard, theirs = pocketsphinx(calls)
    print(f"{len(calls)} calls, {hours:.2f} hours")
    print(f"PocketSphinx {theirs / hours:7.2f} s/h         {error_rate(heard, calls):.1%} errors")
    print("  (its wideband model on upsampled calls, which is not its best case)")
    for name, segmenter in recognisers.items():
        found, ours = recognise(segmenter, calls)
        heard = [[segmenter.names[label] for label in each.labels] for each in found]
        rate = "" if "ALISP" in name else f"{error_rate(heard, calls):.1%} errors"
        print(f"{name:<12} {ours / hours:7.2f} s/h {theirs / ours:5.0f}x  {rate}")
    describe_alisp(model.segmenters["alisp"], phones, calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--calls", type=int, default=40, help="how many recordings to use")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        compare(earwitness.load(arguments.model), read_calls(arguments.corpus, arguments.calls))


if __name__ == "__main__":
    main()
