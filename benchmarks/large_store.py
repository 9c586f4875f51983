"""What a store of many people costs: its size, and the time of a search.

    python benchmarks/large_store.py FOLDER [--people 100000] [--neural NET]

FOLDER is a corpus of wideband speech. Each person is one of forty of its longer recordings with
noise added to the embeddings, so the store says nothing about accuracy. 100,000 people need
4.5 GB of temporary disk.
"""

import argparse
import hashlib
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile
from processes import whole_process

import earwitness
from earwitness.audio.reader import RATE, read
from earwitness.model.backend import Backend
from earwitness.model.pooled import seconds
from earwitness.model.voiceprint import Speaker, Summary
from earwitness.parallel.blas import one_blas_thread
from earwitness.store.database import transaction
from earwitness.store.entries import Entry
from earwitness.store.people import People
from earwitness.store.sketches import Sketch, sketch
from earwitness.store.voiceprints import seal
from earwitness.systems.default.network import Embedding

REAL, PROBES, PROBE_SECONDS, BATCH = 40, 10, 5, 2000

_real: list[tuple[Backend, Summary, Speaker]] = []  # forked workers inherit it


def perturbed(number: int) -> tuple[Entry, list[Sketch], float]:
    """What enrolling would store. Only the systems whose summaries change are pooled again."""
    backend, summary, speaker = _real[number % len(_real)]
    parts, pooled = ({b: dict(own) for b, own in each.parts.items()} for each in (summary, speaker))
    rng = np.random.default_rng(number)
    for band, own in parts.items():
        for name, part in own.items():
            if isinstance(part, Embedding):
                noise = rng.standard_normal(len(part.total), np.float32) * part.total.std()
                own[name] = replace(part, total=(part.total + 2 * noise) / 5**0.5)
                pooled[band][name] = backend.branches[band].scorers[name].enrol([own[name]])
    digest = hashlib.sha256(str(number).encode()).hexdigest()
    entry = Entry(digest, seal(replace(summary, parts=parts)), "", "2027-01-01T00:00:00+00:00")
    return entry, sketch(backend, (replace(speaker, parts=pooled),)), seconds(speaker)


@one_blas_thread()
def fill(store: earwitness.Store, summaries: list[Summary], count: int) -> None:
    engine = store.engine
    _real.extend((engine.backend, each, engine.enrol([each])) for each in summaries)
    with multiprocessing.get_context("fork").Pool() as pool:
        for first in range(0, count, BATCH):
            numbers = range(first, min(first + BATCH, count))
            with transaction(store.path, write=True) as database:
                people, made = People(store.path, database), pool.imap(perturbed, numbers, 50)
                for number, (entry, sketches, speech) in zip(numbers, made, strict=True):
                    person = people.find_or_add(f"person {number}")
                    people.put(person, entry)
                    people.put_sketches(person, sketches)
                    update = "UPDATE speakers SET recordings = 1, seconds = ? WHERE id = ?"
                    database.execute(update, (speech, person))


def report(job: str, work: Callable[[int], object]) -> None:
    """Each round has a probe of its own, so that nobody whom it compares was compared before."""
    times = []
    for number in range(PROBES):
        start = time.perf_counter()
        work(number)
        times.append(1000 * (time.perf_counter() - start))
    print(f"{job}: median {statistics.median(times):.0f} ms, most {max(times):.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--neural", default="none")
    given = parser.parse_args()
    recordings = earwitness.read_corpus(given.folder).recordings
    spread = (read(each.source) for each in recordings[:: max(len(recordings) // REAL // 3, 1)])
    audio = list(islice((each for each in spread if len(each) >= PROBE_SECONDS * RATE), REAL))
    clips = [(each[: PROBE_SECONDS * RATE], RATE) for each in audio[:: REAL // PROBES]]
    with tempfile.TemporaryDirectory() as folder:
        store = earwitness.Store(Path(folder, "large.db"), neural=given.neural)
        engine, start = store.engine, time.perf_counter()
        summaries = engine.summarise(*((each, RATE) for each in audio))
        store.add("first", {"0": summaries[0]})
        fill(store, summaries, given.people - 1)
        size = store.path.stat().st_size
        print(
            f"{given.people:,} people, made in {time.perf_counter() - start:.0f} s: "
            f"{size / 1e9:.2f} GB, {size / given.people / 1000:.1f} kB each"
        )
        probes = [engine.probe(each) for each in engine.summarise(*clips)]
        assert store.identify(clips[0]).enrolled == given.people
        report(f"identify, {PROBE_SECONDS} s of audio", lambda n: store.identify(clips[n]))
        report("search, from a probe", lambda n: store.search(probes[n]))
        report(
            "an enrolment of a summary, then a search",
            lambda n: (store.add(f"new {n}", {"0": summaries[n]}), store.search(probes[n])),
        )
        soundfile.write(file := Path(folder, "clip.wav"), *clips[0])
        where = ["--store", store.path, "--neural", given.neural]
        wall, megabytes = min(whole_process("identify", file, *where) for _ in range(2))
        print(f"identify as a whole process: {wall:.2f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
