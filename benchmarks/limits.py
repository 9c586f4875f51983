"""The bundled model at the limits: a long recording, a long list, and kills.

    python benchmarks/limits.py FOLDER

FOLDER holds at least two recordings of speech. The work needs about 1 GB of temporary disk.
"""

import argparse
import os
import random
import signal
import sqlite3
import tempfile
import time
import wave
from collections.abc import Callable
from contextlib import closing
from itertools import count, cycle
from pathlib import Path

import numpy as np
from processes import whole_process

import earwitness
from earwitness.audio.reader import RATE, read

TRIALS, KILLS = 5_000_000, 100


def report(job: str, *command: object, runs: int = 1) -> None:
    seconds, megabytes = min(whole_process(*command) for _ in range(runs))
    print(f"{job}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)


def long_recordings(files: list[Path], folder: Path) -> None:
    report("verify, two short recordings", "verify", *files[:2], "--neural=none", runs=3)
    clips = [(read(earwitness.Source(file)) * 30000).astype("<i2").tobytes() for file in files[:50]]
    for hours in (0.5, 3):
        with wave.open(str(folder / "long.wav"), "wb") as output:
            output.setparams((1, 2, RATE, 0, "NONE", ""))
            for clip in cycle(clips):
                output.writeframesraw(clip)
                if output.getnframes() >= hours * 3600 * RATE:
                    break
        report(f"verify, {hours} hours", "verify", folder / "long.wav", files[0], "--neural=none")


def long_list(folder: Path) -> None:
    rng, tests = np.random.default_rng(0), 2500
    with (folder / "key").open("w") as key, (folder / "scores").open("w") as scores:
        scores.write("model\ttest\tllr\n")
        for model in range(TRIALS // tests):
            same = np.arange(tests) % 500 == model % 500
            labels, llrs = np.where(same, "target", "nontarget"), rng.normal(8 * same - 4, 2.8)
            key.writelines(f"m{model} t{test} {label}\n" for test, label in enumerate(labels))
            scores.writelines(f"m{model}\tt{test}\t{llr:.6f}\n" for test, llr in enumerate(llrs))
    report(f"evaluate, {TRIALS:,} trials", "evaluate", folder / "scores", "--key", folder / "key")


def killed(work: Callable[[int], object], longest: float) -> int:
    """Repeat some work in a child until it is killed. Returns how many rounds it confirmed."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        for step in count():
            work(step)
            os.write(writer, b".")
    os.close(writer)
    time.sleep(random.uniform(0, longest))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    with os.fdopen(reader, "rb") as pipe:
        return len(pipe.read())


def kills(file: Path, folder: Path) -> None:
    model, store = earwitness.load(), earwitness.Store(folder / "killed.db", neural="none")
    clip = earwitness.Source(file, spans=((0, 3),))
    confirmed, journals = {store.enroll("first", clip).name}, 0
    model.save(folder / "model")
    for round in range(KILLS):
        done = killed(lambda step, round=round: store.enroll(f"{round}-{step}", clip), 0.3)
        confirmed |= {f"{round}-{step}" for step in range(done)}
        journals += Path(f"{store.path}-journal").exists()
        assert confirmed <= {person.name for person in store.speakers()}
        killed(lambda _: model.save(folder / "model"), 1.2)
        earwitness.load(folder / "model")
    with closing(sqlite3.connect(store.path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    for name in confirmed:
        assert store.verify(name, clip).decision == "same"
    print(f"{KILLS} kills of each, {journals} in mid-write: all {len(confirmed)} enrolments kept")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    recordings = earwitness.read_corpus(parser.parse_args().folder).recordings
    files = [each.source.path for each in recordings[:: max(len(recordings) // 50, 1)]]
    with tempfile.TemporaryDirectory() as name:
        long_recordings(files, Path(name))
        long_list(Path(name))
        kills(files[0], Path(name))


if __name__ == "__main__":
    main()
