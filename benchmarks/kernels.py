"""The front end, the Gaussian kernel and i-vectors beside Kaldi and scikit-learn, on one core.

    python benchmarks/kernels.py CORPUS --calls 60

Needs Kaldi's programs on the PATH. Every side gets the same samples or features and the same
mixture. Times are CPU seconds. Kaldi is charged its user time only, less what the same program
takes on no input, so starting, loading a model and reading files cost it nothing.
"""

import argparse
import resource
import struct
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pitch import RATE, read_calls
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from earwitness.audio.reader import write_wav
from earwitness.base.types import Floats
from earwitness.features.cepstra import cepstra, deltas, normalise
from earwitness.features.spectrum import Filterbank, Framing, log_filterbank
from earwitness.stats.adaptation import Moments, Selection, log_likelihood_ratios, stack_models
from earwitness.stats.em import MixtureSettings, estimate, train_mixture
from earwitness.stats.gaussian import Mixture
from earwitness.stats.total_variability import TotalVariability

_BANK = Filterbank(Framing(0.025), 23, 20, 3700, power=True)
_MODELS, _RANK = 100, 200


@dataclass(frozen=True)
class Race:
    """CPU seconds for one job: ours, and a peer's."""

    job: str
    peer: str
    ours: float
    theirs: float


def cpu_seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The least of a few runs."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_gflops() -> float:
    """This core's single-precision matrix product."""
    square = np.ones((1536, 1536), np.float32)
    return 2 * 1536**3 / cpu_seconds(lambda: square @ square) / 1e9


class Kaldi:
    """Runs Kaldi's programs in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / "nothing").touch()

    def run(self, command: str, *, check: bool = True) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        single = ["env", "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1"]
        subprocess.run(
            [*single, *command.split()], cwd=self.folder, check=check, capture_output=True
        )
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    def seconds(self, command: str, source: str = "features") -> float:
        """The time that a command spends on the archive named at its `{}`."""
        idle = self.run(command.format("nothing"), check=False)
        return self.run(command.format(source)) - idle

    def write_features(self, calls: Iterable[Floats]) -> None:
        with (self.folder / "features").open("wb") as file:
            for index, frames in enumerate(calls):
                shape = struct.pack("<bibi", 4, len(frames), 4, frames.shape[1])
                file.write(f"{index:05} \0BFM ".encode() + shape + frames.tobytes())

    def write_mixture(self, mixture: Mixture) -> None:
        def text(values: Floats) -> str:
            return "[ " + "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(values)) + " ]"

        (self.folder / "mixture").write_text(
            f"<DiagGMM> <WEIGHTS> {text(mixture.weights + 1e-9)} "
            f"<MEANS_INVVARS> {text(mixture.means / mixture.variances)} "
            f"<INV_VARS> {text(1 / mixture.variances)} </DiagGMM>\n"
        )


def race_cepstra(kaldi: Kaldi, calls: Sequence[Floats]) -> Race:
    """Neither side detects speech: each normalises over all frames."""
    for index, samples in enumerate(calls):
        write_wav(kaldi.folder / f"{index}.wav", samples, RATE)
    (kaldi.folder / "audio").write_text("".join(f"{i} {i}.wav\n" for i in range(len(calls))))
    options = f"--sample-frequency={RATE} --high-freq=3700 --num-ceps=17 --dither=0"
    theirs = kaldi.seconds(f"compute-mfcc-feats {options} scp:{{}} ark:static", "audio")
    theirs += kaldi.seconds("add-deltas --delta-order=1 ark:{} ark:both", "static")
    theirs += kaldi.seconds("compute-cmvn-stats ark:{} ark:moments", "both")
    theirs += kaldi.seconds("apply-cmvn --norm-vars ark:moments ark:{} ark:/dev/null", "both")
    ours = cpu_seconds(lambda: [_features(samples) for samples in calls])
    return Race("Cepstra with deltas and normalisation", "Kaldi", ours, theirs)


def race_em(kaldi: Kaldi, calls: Sequence[Floats], mixture: Mixture) -> Iterator[Race]:
    frames, job = np.concatenate(calls), f"EM pass, {mixture.size:,} Gaussians"
    ours = cpu_seconds(lambda: estimate(mixture, mixture.statistics(frames), np.zeros(1)))
    kaldi.write_mixture(mixture)
    yield Race(job, "Kaldi", ours, kaldi.seconds("gmm-global-acc-stats mixture ark:{} /dev/null"))

    # It holds every posterior at once, so it gets a part of the frames. Three passes less one
    # leave two, without the set-up and the closing E step.
    part = frames[: 30_000_000 // mixture.size]
    weights = (mixture.weights + 1e-9) / np.sum(mixture.weights + 1e-9)
    start = {"weights_init": weights, "means_init": mixture.means.astype("f4")}
    start["precisions_init"] = 1 / mixture.variances.astype("f4")

    def fit(passes: int) -> float:
        model = GaussianMixture(
            mixture.size, covariance_type="diag", tol=0, reg_covar=1e-3, **start
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return cpu_seconds(lambda: model.set_params(max_iter=passes).fit(part), runs=2)

    yield Race(job, "scikit-learn", ours, (fit(3) - fit(1)) / 2 * len(frames) / len(part))


def race_scoring(kaldi: Kaldi, calls: Sequence[Floats], mixture: Mixture) -> Iterator[Race]:
    kaldi.write_mixture(mixture)
    ours = cpu_seconds(lambda: [Selection.of(mixture, frames, top=5) for frames in calls])
    theirs = kaldi.seconds("gmm-gselect --n=5 mixture ark:{} ark:selected")
    yield Race("Top-5 selection", "Kaldi", ours, theirs)

    selections = [Selection.of(mixture, frames, top=5) for frames in calls]
    offsets = np.random.default_rng(0).normal(0, 0.2, (_MODELS, *mixture.means.shape))
    models = stack_models(offsets)
    ours = cpu_seconds(lambda: [log_likelihood_ratios(mixture, s, models) for s in selections])
    command = "gmm-global-get-frame-likes --average --gselect=ark,s,cs:selected mixture"
    theirs = kaldi.seconds(command + " ark:{} ark:/dev/null")
    yield Race(f"Each further model, of {_MODELS}", "Kaldi", ours / _MODELS, theirs)


def race_ivectors(kaldi: Kaldi, calls: Sequence[Floats], mixture: Mixture) -> Iterator[Race]:
    """Both sides start from the features: they find posteriors, gather statistics and solve.

    Kaldi is spared the variances and objective functions, which Earwitness does not compute.
    """
    kaldi.write_mixture(mixture)
    kaldi.run("gmm-global-to-fgmm mixture full")
    kaldi.run(f"ivector-extractor-init --ivector-dim={_RANK} full extractor")
    aligning = kaldi.seconds(
        "gmm-global-get-post --n=20 --min-post=0.025 mixture ark:{} ark:posteriors"
    )
    matrix = np.random.default_rng(0).normal(0, 0.02, (_RANK, mixture.means.size))
    model = TotalVariability(matrix.astype(np.float32), mixture.size)

    def gather() -> tuple[Floats, Floats]:
        moments = [Moments.of(mixture, frames) for frames in calls]
        return np.stack([m.counts for m in moments]), np.stack([m.sums.ravel() for m in moments])

    inputs = "--num-threads=1 extractor ark:{} ark,s,cs:posteriors"
    command = "ivector-extractor-acc-stats --update-variances=false --compute-auxf=false"
    theirs = aligning + kaldi.seconds(f"{command} {inputs} /dev/null")
    ours = cpu_seconds(lambda: model.statistics(*gather()))
    yield Race(f"i-vector E step, rank {_RANK}", "Kaldi", ours, theirs)
    command = "ivector-extract --compute-objf-change=false"
    theirs = aligning + kaldi.seconds(f"{command} {inputs} ark:/dev/null")
    ours = cpu_seconds(lambda: model.extract(*gather()))
    yield Race(f"i-vector extraction, rank {_RANK}", "Kaldi", ours, theirs)


def race(audio: Sequence[Floats]) -> Iterator[Race]:
    calls = [_features(samples) for samples in audio]
    frames = np.concatenate(calls)[::2]
    small, large = (
        train_mixture(
            lambda mixture: mixture.statistics(frames),
            dimensions=frames.shape[1],
            settings=MixtureSettings(size, passes=2),
        )
        for size in (512, 2048)
    )
    with tempfile.TemporaryDirectory() as folder:
        kaldi = Kaldi(Path(folder))
        kaldi.write_features(calls)
        yield race_cepstra(kaldi, audio)
        yield from race_em(kaldi, calls, small)
        yield from race_em(kaldi, calls, large)
        yield from race_scoring(kaldi, calls, small)
        yield from race_ivectors(kaldi, calls, small)
    operations = 2 * len(frames) * large.projection.size
    rate = operations / cpu_seconds(lambda: large.statistics(frames)) / 1e9
    peak = peak_gflops()
    print(f"An EM pass computes densities at {rate / peak:.0%} of the core's {peak:.0f} GFLOP/s")


def show(races: Iterable[Race], hours: float) -> None:
    print(f"{'CPU seconds an hour of audio':<40}{'ours':>8}{'peer':>9}")
    for each in races:
        times = f"{each.ours / hours:8.3f}{each.theirs / hours:9.3f}"
        print(f"{each.job:<40}{times}{each.theirs / each.ours:7.1f}x {each.peer}")


def _features(samples: Floats) -> Floats:
    """17 MFCC and their deltas, by the steps of `Cepstra` without its speech detector."""
    static = cepstra(log_filterbank(32768 * samples, rate=RATE, bank=_BANK), count=16, lifter=22)
    frames = np.hstack([static, deltas(static)])
    normalise(frames, np.ones(len(frames), bool), frames.shape[1], True)
    return frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--calls", type=int, default=60, help="how many recordings to use")
    arguments = parser.parse_args()
    audio = read_calls(arguments.corpus, arguments.calls)
    with threadpool_limits(1):
        show(race(audio), sum(map(len, audio)) / RATE / 3600)


if __name__ == "__main__":
    main()
