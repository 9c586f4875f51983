"""`score` as a whole process, beside CAM++ alone over the same audio.

    python benchmarks/scoring.py CORPUS TRIALS [--every N] [--keep FOLDER]

It uses the bundled model on one core, with and without CAM++, and then on two cores.
"""

import argparse
import tempfile
from pathlib import Path

import kernels
import numpy as np
from processes import whole_process
from threadpoolctl import threadpool_limits

import earwitness
from earwitness.audio.reader import RATE, read
from earwitness.base.types import Floats
from earwitness.features.network import open_network

RUNS = {
    "default": ("--jobs", 1),
    "built-in": ("--jobs", 1, "--neural", "none"),
    "built-in, one voice": ("--jobs", 1, "--neural", "none", "--voices", 1),
    "built-in, two cores": ("--jobs", 2, "--neural", "none"),
}


def windows(samples: Floats) -> list[Floats]:
    """Stretches of up to ten seconds, on which CAM++ is quicker than on whole calls."""
    return np.array_split(samples, -(-len(samples) // (10 * RATE)))


def network_seconds(corpus: Path, trials: Path, every: int) -> float:
    """One core's time to embed the trials' recordings, scaled up from every n-th of them."""
    listed, found = earwitness.read_trials(trials), earwitness.read_corpus(corpus)
    embed, seconds, timed, total = open_network("campplus").as_exported().embed, 0.0, 0, 0
    for index, id in enumerate(dict.fromkeys(listed.models + listed.tests)):
        samples = read(found.find(id).source, rate=RATE)
        total += len(samples)
        if index % every == 0:
            seconds += kernels.cpu_seconds(
                lambda own=samples: list(map(embed, windows(own))), runs=1
            )
            timed += len(samples)
    return seconds * total / timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("trials", type=Path)
    parser.add_argument("--every", type=int, default=11, help="time CAM++ on every n-th call")
    parser.add_argument("--keep", type=Path, help="a folder for the score files")
    given = parser.parse_args()
    with threadpool_limits(1):
        theirs = network_seconds(given.corpus, given.trials, given.every)
    print(f"CAM++ alone: {theirs:.0f} s", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name, options in RUNS.items():
            output = Path(given.keep or scratch, f"{name}.tsv")
            command = "score", given.trials, "--corpus", given.corpus, "-o", output, *options
            seconds, megabytes = whole_process(*command)
            print(
                f"{name}: {seconds:.0f} s, {megabytes:.0f} MB, {theirs / seconds:.2f}x", flush=True
            )


if __name__ == "__main__":
    main()
