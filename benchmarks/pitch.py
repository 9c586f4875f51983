"""Compare the pitch tracker with Praat's for agreement, and with Kaldi's and Praat's for speed.

    python benchmarks/pitch.py CORPUS --calls 100

Needs praat-parselmouth, and compute-kaldi-pitch-feats on the PATH. All three trackers get the
same 8 kHz samples and the same pitch range. Times are CPU seconds, so threads gain nothing.
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import parselmouth

from earwitness.audio.reader import read, write_wav
from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Floats
from earwitness.corpus.read import read_corpus
from earwitness.features.pitch import Pitch, track_pitch
from earwitness.features.spectrum import FRAME_RATE

RATE = 8000
KALDI = "compute-kaldi-pitch-feats"


@dataclass(frozen=True)
class Comparison:
    """The outcome of one run.

    Attributes:
        gross: Share of the frames that both call voiced where we are over 20% from Praat.
        median_distance: Median relative distance from Praat on those frames.
        same_voicing: Share of all frames on whose voicing both agree.
        seconds_an_hour: CPU time of each tracker, by name.
    """

    hours: float
    gross: float
    median_distance: float
    same_voicing: float
    seconds_an_hour: dict[str, float]


def read_calls(corpus: Path, count: int) -> list[Floats]:
    """Some of a corpus's recordings, chosen at random but always alike."""
    recordings = read_corpus(corpus).recordings
    chosen = np.random.default_rng(0).permutation(len(recordings))[:count]
    return [read(recordings[index].source, rate=RATE) for index in chosen]


def praat_pitch(samples: Floats) -> Floats:
    """Praat's autocorrelation track at the nearest frames of our grid, 0 when unvoiced."""
    sound = parselmouth.Sound(samples.astype(np.float64), RATE)
    pitch = sound.to_pitch(1 / FRAME_RATE, Pitch.lowest, Pitch.highest)
    track = np.zeros(len(samples) * FRAME_RATE // RATE)
    first = int(pitch.x1 * FRAME_RATE)
    track[first : first + pitch.nx] = pitch.selected_array["frequency"]
    return track


def kaldi_seconds(calls: Sequence[Floats]) -> float:
    """User CPU time of one Kaldi process on all the calls, its output discarded."""
    with tempfile.TemporaryDirectory() as folder:
        for index, samples in enumerate(calls):
            write_wav(Path(folder, f"{index}.wav"), samples, RATE)
        listing = "".join(f"{index} {index}.wav\n" for index in range(len(calls)))
        options = [
            f"--sample-frequency={RATE}",
            f"--min-f0={Pitch.lowest}",
            f"--max-f0={Pitch.highest}",
        ]
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        command = [KALDI, *options, "scp:-", "ark:/dev/null"]
        subprocess.run(command, input=listing.encode(), cwd=folder, check=True, capture_output=True)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def compare(calls: Sequence[Floats]) -> Comparison:
    """Run every tracker that is installed."""
    ours, our_seconds = _timed(lambda samples: track_pitch(samples, rate=RATE), calls)
    praat, praat_seconds = _timed(praat_pitch, calls)
    seconds = {"Earwitness": our_seconds, "Praat": praat_seconds}
    if shutil.which(KALDI):
        seconds["Kaldi"] = kaldi_seconds(calls)
    hours, both = len(ours) / FRAME_RATE / 3600, (ours > 0) & (praat > 0)
    distances = np.abs(ours[both] / praat[both] - 1)
    return Comparison(
        hours,
        float(np.mean(distances > 0.2)),
        float(np.median(distances)),
        float(np.mean((ours > 0) == (praat > 0))),
        {name: value / hours for name, value in seconds.items()},
    )


def _timed(tracker: Callable[[Floats], Floats], calls: Sequence[Floats]) -> tuple[Floats, float]:
    tracker(calls[0])  # loads compiled code
    start = time.process_time()
    tracks = [tracker(samples) for samples in calls]
    seconds = time.process_time() - start
    return np.concatenate(tracks), seconds


def show(result: Comparison) -> None:
    print(f"{result.hours:.2f} hours; voicing agrees with Praat's on {result.same_voicing:.1%}")
    print(f"Where both are voiced: {result.gross:.2%} more than 20% from Praat, ", end="")
    print(f"median distance {result.median_distance:.2%}")
    ours = result.seconds_an_hour["Earwitness"]
    for name, seconds in result.seconds_an_hour.items():
        print(f"{name:<12}{seconds:6.2f} CPU s an hour{seconds / ours:7.1f}x")
    if "Kaldi" not in result.seconds_an_hour:
        print(f"Kaldi was not timed: {KALDI} is not on the PATH")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--calls", type=int, default=100, help="how many recordings to use")
    arguments = parser.parse_args()
    if arguments.calls < 1:
        parser.error("--calls must be at least 1")
    try:
        result = compare(read_calls(arguments.corpus, arguments.calls))
    except EarwitnessError as error:
        raise SystemExit(str(error)) from None
    show(result)


if __name__ == "__main__":
    main()
