"""Fit the diarizer's two regressions on the output of `made_calls.py`.

    python recipes/tune_diarizer.py OUT/calls

It prints the weights for `voices/diarizer.py`, and how often each threshold counts rightly.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from earwitness import Source
from earwitness.audio.reader import read
from earwitness.audio.rttm import Turn, parse_rttm
from earwitness.base.types import Floats
from earwitness.features.analysis import Analyses
from earwitness.features.network import Network, open_network
from earwitness.features.spectrum import FRAME_RATE
from earwitness.voices.diarizer import DIARIZER
from earwitness.voices.distinction import LEAST, Distinction, Groups
from earwitness.voices.front_end import FRONT_END
from earwitness.voices.segments import Segments


@dataclass(frozen=True)
class Example:
    """A recording's segments, and the seconds of each that each person has."""

    segments: Segments
    truth: Floats


def example(path: Path, turns: Sequence[Turn], network: Network) -> Example:
    samples = read(Source(path))
    segments = DIARIZER.widest(Analyses(samples, FRONT_END))[DIARIZER.segmenting]
    people, (starts, ends) = (
        sorted({turn.speaker for turn in turns}),
        segments.bounds.T / FRAME_RATE,
    )
    truth = np.zeros((len(segments), len(people)))
    for start, end, speaker, _ in turns:
        shared = np.minimum(ends, end) - np.maximum(starts, start)
        truth[:, people.index(speaker)] += shared.clip(0)
    return Example(segments.heard_by(network, samples), truth)


def fit(examples: Sequence[Example], start: Distinction) -> Distinction:
    """Learn from the pairs that clustering meets as it nears the true number of voices."""
    cues, apart = [], []
    for each in examples:
        for labels, lasting, _ in DIARIZER.clustering.descend(each.segments, start):
            groups = Groups.of(each.segments, labels)
            if len(groups) <= each.truth.shape[1] + 1:
                people = (np.eye(len(groups))[labels].T @ each.truth).argmax(axis=1)
                pairs = np.triu(np.minimum.outer(groups.weights, groups.weights) >= LEAST, 1)
                cues.append(np.dstack([groups.cues(), lasting])[pairs])
                apart.append((people[:, None] != people)[pairs])
    table, count = np.vstack(cues), len(start.weights)
    fitted = LogisticRegression(alpha=1 / 300, max_iter=3000).fit(table, np.hstack(apart))
    weights, typical = fitted.coef_[0].round(1).tolist(), table.mean(axis=0).round(1).tolist()
    bias = round(float(fitted.intercept_[0]), 1)
    own, lasting = tuple(weights[:count]), tuple(weights[count:])
    return Distinction(own, lasting, tuple(typical[count:]), bias, start.needed, start.enough)


def report(examples: Sequence[Example], distinction: Distinction) -> None:
    print(distinction)
    truth = np.array([each.truth.shape[1] for each in examples])
    for needed in (-1, 0, 0.5, 1, 1.5, 2, 2.5):
        rule = replace(distinction, needed=needed)
        found = np.array([DIARIZER.clustering.group(e.segments, rule).max() + 1 for e in examples])
        print(
            f"  at {needed}: {np.mean(found[truth == 1] > 1):.1%} of single people are split; of "
            f"conversations, {np.mean((found == truth)[truth > 1]):.0%} are counted rightly and "
            f"{np.mean(found[truth > 1] == 1):.0%} pass for one person"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder, network = parser.parse_args().folder, open_network("campplus")
    reference = folder / "reference.rttm"
    both = [
        example(folder / "audio" / f"{name}.wav", turns, network)
        for name, turns in parse_rttm(reference.read_text().splitlines(), reference).items()
    ]
    own = [replace(e, segments=replace(e.segments, vectors=e.segments.vectors[:1])) for e in both]
    for examples, start in ((own, DIARIZER.built_in), (both, DIARIZER.with_network)):
        report(examples, fit(examples, start))


if __name__ == "__main__":
    main()
