"""Every benchmark in one run, on a machine that is doing nothing else.

    python benchmarks/everything.py EVAL --default MODEL --paper MODEL --trials TRIALS

EVAL is a corpus of telephone calls with transcripts, and the models come from `train` with each
preset. Needs the `benchmark` extra, and Kaldi's programs on the PATH.
"""

import argparse
import tempfile
from pathlib import Path

import kernels
import numpy as np
import pitch
import units
from processes import whole_process
from threadpoolctl import threadpool_limits

import earwitness
from earwitness.audio.reader import RATE, read
from earwitness.features.network import open_network


def network_seconds(corpus: Path, trials: Path, network: str, every: int) -> float:
    """One core's time to embed the trials' recordings, scaled up from every n-th of them."""
    listed, found = earwitness.read_trials(trials), earwitness.read_corpus(corpus)
    embed, seconds, timed, total = open_network(network).embed, 0.0, 0, 0
    for index, id in enumerate(dict.fromkeys(listed.models + listed.tests)):
        samples = read(found.find(id).source, rate=RATE)
        total += len(samples)
        if index % every == 0:
            seconds += kernels.cpu_seconds(lambda samples=samples: embed(samples), runs=1)
            timed += len(samples)
    return seconds * total / timed


def race_score(corpus: Path, trials: Path, model: Path, network: str, every: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = "score", trials, "--corpus", corpus, "--model", model, "-o", f"{folder}/scores"
        runs = [whole_process(*command, "--neural=none", "--jobs", n) for n in (2, 1) * 5]
    (two, two_peak), (one, one_peak) = np.median(runs[::2], axis=0), np.median(runs[1::2], axis=0)
    theirs = network_seconds(corpus, trials, network, every)
    print(f"score on one core: {one:.1f} s, {one_peak:.0f} MB")
    print(f"score on two: {two:.1f} s, {two_peak:.0f} MB, {one / two:.2f}x one")
    print(f"The network alone on one core: {theirs:.0f} s, {theirs / one:.1f}x as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    for name in ("--default", "--paper", "--trials"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--neural", default="campplus", help="CAM++, by name or as a file")
    parser.add_argument("--calls", type=int, default=60, help="recordings for each kernel")
    parser.add_argument("--every", type=int, default=5, help="time the network on every n-th call")
    given = parser.parse_args()
    race_score(given.corpus, given.trials, given.default, given.neural, given.every)
    audio = pitch.read_calls(given.corpus, given.calls)
    with threadpool_limits(1):
        kernels.show(kernels.race(audio), sum(map(len, audio)) / pitch.RATE / 3600)
        pitch.show(pitch.compare(audio))
        units.compare(
            earwitness.load(given.paper), units.read_calls(given.corpus, given.calls // 2)
        )


if __name__ == "__main__":
    main()
