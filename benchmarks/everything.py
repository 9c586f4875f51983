"""Every inner step beside its peers, in one run, on a machine that is doing nothing else.

    python benchmarks/everything.py EVAL --paper MODEL

EVAL is a corpus of telephone calls with transcripts, and the model comes from `train --preset
paper`. Needs the `benchmark` extra, and Kaldi's programs on the PATH.
"""

import argparse
from pathlib import Path

import kernels
import pitch
import units
from threadpoolctl import threadpool_limits

import earwitness


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--paper", type=Path, required=True)
    parser.add_argument("--calls", type=int, default=60, help="recordings for each kernel")
    given = parser.parse_args()
    audio = pitch.read_calls(given.corpus, given.calls)
    with threadpool_limits(1):
        kernels.show(kernels.race(audio), sum(map(len, audio)) / pitch.RATE / 3600)
        pitch.show(pitch.compare(audio))
        units.compare(
            earwitness.load(given.paper), units.read_calls(given.corpus, given.calls // 2)
        )


if __name__ == "__main__":
    main()
