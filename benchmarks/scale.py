"""How default training scales: with cores, with the corpus, and on a Dask cluster.

    python benchmarks/scale.py cores TRAIN -o model.ewm
    python benchmarks/scale.py corpus TRAIN --times 10
    python benchmarks/scale.py cluster TRAIN EVAL TRIALS --model model.ewm

`cluster` needs the extra of that name and the model that `cores` wrote. It starts a scheduler and
two workers on this machine, and counts the bytes on Linux's loopback interface.
"""

import argparse
import csv
import os
import signal
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from processes import whole_process

import earwitness
from earwitness.features.cepstra import PAPER_LFCC
from earwitness.parallel.workspace import open_workspace
from earwitness.stats.gaussian import Mixture
from earwitness.training.pieces import decode_corpora
from earwitness.training.takes import original_takes
from earwitness.voices.front_end import FRONT_END

_KILL_AFTER = 90.0  # seconds


def cores(train: Path, output: Path) -> None:
    seconds = {}
    for jobs in (2, 1):
        seconds[jobs], megabytes = whole_process(
            "train", train, "-o", output, "--jobs", jobs, "--neural=none"
        )
        print(f"train on {jobs}: {seconds[jobs]:.0f} s, {megabytes:.0f} MB", flush=True)
    print(f"Two cores are {seconds[1] / seconds[2]:.2f}x one")


def corpus(train: Path, times: int) -> None:
    """The audio again under new ids, which the cache cannot share. The model is thrown away."""
    recordings = earwitness.read_corpus(train).recordings
    with tempfile.TemporaryDirectory() as folder:
        with (manifest := Path(folder, "corpus.csv")).open("w", newline="") as file:
            csv.writer(file).writerow(["id", "path", "speaker", "sex", "session"])
            csv.writer(file).writerows(
                [f"{n}-{r.id}", r.source.path.resolve(), f"{n}-{r.speaker}", r.sex, r.session]
                for n in range(times)
                for r in recordings
            )
        seconds, megabytes = whole_process(
            "train", manifest, "-o", Path(folder, "model.ewm"), "--neural=none"
        )
    print(f"train on {times} times the corpus: {seconds:.0f} s, {megabytes:.0f} MB")


def cluster(train: Path, test: Path, trials: Path, model: Path) -> None:
    from distributed import Client, LocalCluster

    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as cache,
        LocalCluster(n_workers=2, **options) as running,
        Client(running, set_as_default=False) as client,
    ):
        address, before = running.scheduler_address, set(client.run(os.getpid).values())
        threading.Timer(_KILL_AFTER, os.kill, [min(before), signal.SIGKILL]).start()
        start, sent = time.perf_counter(), _loopback_bytes()
        theirs = earwitness.train(train, neural="none", scheduler=address, cache=cache)
        print(
            f"train: {time.perf_counter() - start:.0f} s, {(_loopback_bytes() - sent) / 1e6:.0f} MB"
            f" moved, {len(before - set(client.run(os.getpid).values()))} worker killed"
        )
        local = earwitness.score(trials, test, model=model)
        remote = earwitness.score(trials, test, model=theirs, scheduler=address)
        gap = max(np.nanmax(np.abs(remote.columns[k] - v)) for k, v in local.columns.items())
        rates = (f"{earwitness.evaluate(each, resamples=0).eer:.2%}" for each in (local, remote))
        print(f"Scores differ by at most {gap:.1e}. EER here and there: {' and '.join(rates)}")
        em_pass(train, address, cache)


def em_pass(train: Path, address: str, cache: str) -> None:
    """One pass over every frame of speech, in tasks of the size that background models use."""
    with open_workspace(scheduler=address, cache=cache) as space:
        pieces = decode_corpora(space, [earwitness.read_corpus(train)], FRONT_END)
        packed = space.dataset(original_takes(pieces, 8000)).spill(
            lambda analyses: np.vstack([PAPER_LFCC.speech_frames(each) for each in analyses]),
            batch=48,
        )
        hours, frames = sum(piece.duration for piece in pieces) / 3600, next(iter(packed))
        for size in (512, 2048):
            means = np.random.default_rng(0).choice(frames, size).astype(np.float64)
            mixture = Mixture(np.full(size, 1 / size), means, np.full(means.shape, 0.5))
            start, sent = time.perf_counter(), _loopback_bytes()
            packed.sum(mixture.statistics)
            print(
                f"EM pass, {size} Gaussians, {hours:.1f} hours in {len(packed)} tasks: "
                f"{time.perf_counter() - start:.1f} s, {(_loopback_bytes() - sent) / 1e6:.1f} MB"
            )


def _loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    jobs = parser.add_subparsers(required=True)
    parsers = {job: jobs.add_parser(job.__name__) for job in (cores, corpus, cluster)}
    for job, each in parsers.items():
        each.set_defaults(job=job)
        each.add_argument("train", type=Path)
    parsers[cores].add_argument("-o", "--output", type=Path, required=True)
    parsers[corpus].add_argument("--times", type=int, default=10)
    parsers[cluster].add_argument("test", type=Path)
    parsers[cluster].add_argument("trials", type=Path)
    parsers[cluster].add_argument("--model", type=Path, required=True)
    given = vars(parser.parse_args())
    given.pop("job")(**given)


if __name__ == "__main__":
    main()
