"""The built-in networks beside CAM++'s forward pass, over the same calls on one core.

    python benchmarks/networks.py EVAL [--neural NET] [--every N]

Ours are charged for their spectra and filterbank too.
"""

import argparse
from pathlib import Path

import kernels
import scoring
from threadpoolctl import threadpool_limits

import earwitness
from earwitness.audio.reader import RATE, read
from earwitness.features.analysis import Analysis
from earwitness.features.bands import resample
from earwitness.features.network import open_network
from earwitness.systems.default.embedder import Embedder
from earwitness.voices.front_end import FRONT_END


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--neural", default="campplus", help="CAM++, by name or as a file")
    parser.add_argument("--every", type=int, default=21, help="time every n-th call")
    given = parser.parse_args()
    calls = [
        read(each.source)
        for each in earwitness.read_corpus(given.corpus).recordings[:: given.every]
    ]
    narrow, embedder = [resample(each, RATE, 8000) for each in calls], Embedder()
    network, hours = open_network(given.neural), sum(map(len, calls)) / RATE / 3600
    windows = [window for each in calls for window in scoring.windows(each)]
    jobs = {
        "The detector": lambda: [Analysis(each, 8000, FRONT_END).speech for each in narrow],
        "Both of ours": lambda: [Analysis(each, 8000, FRONT_END)[embedder] for each in narrow],
        "CAM++": lambda: list(map(network.as_exported().embed, windows)),
        "CAM++ in eight bits": lambda: list(map(network.embed, windows)),
    }
    with threadpool_limits(1):
        for name, job in jobs.items():
            print(f"{name}: {kernels.cpu_seconds(job, runs=2) / hours:.1f} s for an hour")


if __name__ == "__main__":
    main()
