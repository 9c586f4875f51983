"""Find test-clean's readers among a crowd, with and without the model's network.

    python recipes/crowd.py DATA [--model M] [--neural NET]

Half of the readers are enrolled on ten utterances, among 900 people from the other corpora in DATA:
first all the other readers of LibriSpeech, who are the closest rivals. The searches are for the
utterances of `librispeech.py`'s trials that were not enrolled.
"""

import argparse
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import public_corpora
from librispeech import make_task

from earwitness import AudioError, Recording, Signal, Store, excerpt
from earwitness.audio.reader import RATE, read
from earwitness.parallel.workers import start_workers

_CROWD, _SECONDS = 900, 12


def enrol_crowd(store: Store, data: Path) -> None:
    """Each person gets one recording, joined from theirs."""
    corpora = [c for part in (False, True) for c in public_corpora.corpora(data, held_out=part)]
    people = defaultdict(list)
    for corpus in sorted(corpora, key=lambda each: (each.name != "LibriSpeech", each.name)):
        for each in corpus.recordings:
            people[f"{corpus.name} {each.speaker}"].append(each.source)

    def enrol(name: str) -> bool:
        samples = np.empty(0, np.float32)
        for source in people[name]:
            if len(samples) < _SECONDS * RATE:
                samples = np.r_[samples, read(source)]
        with suppress(AudioError):
            return bool(store.enroll(name, Signal(samples[: _SECONDS * RATE], RATE, voices=1)))
        return False

    waiting, missing = list(people), _CROWD
    with start_workers() as workers:
        while missing and waiting:
            batch, waiting = waiting[:missing], waiting[missing:]
            missing -= sum(workers.map(enrol, batch))


def search(store: Store, tests: list[Recording], enrolled: set[str]) -> str:
    def outcome(test: Recording) -> tuple[bool, ...]:
        try:
            found = store.identify(test.source, top=1)
        except AudioError:
            return test.speaker in enrolled, False, False, False
        best = found.candidates[0].speaker == test.speaker
        return test.speaker in enrolled, best, found.speaker == test.speaker, bool(found.speaker)

    with start_workers() as workers:
        known, best, right, named = np.array(list(workers.map(outcome, tests))).T
    return (
        f"Of {known.sum()} utterances {best[known].mean():.1%} rank first, "
        f"{right[known].mean():.1%} are named and {(named & ~right)[known].mean():.1%} misnamed. "
        f"Of {(~known).sum()} by strangers, {named[~known].mean():.1%} are admitted."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, help="instead of the bundled model")
    parser.add_argument("--neural", default="campplus", help="CAM++, by name or as a file")
    given = parser.parse_args()
    task, first = make_task(given.data / "LibriSpeech"), {}
    for ids in task.enrollments.values():
        first.setdefault(task.corpus.find(ids[0]).speaker, ids)
    enrolled = {name: first[name] for name in sorted(first)[::2]}
    tests = [t for t in task.corpus.recordings if t.id not in enrolled.get(t.speaker, ())]
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "store"), model=given.model, neural=given.neural)
        enrol_crowd(store, given.data)
        for name, ids in enrolled.items():
            own = (excerpt(task.corpus.find(id).source, voices=1) for id in ids)
            store.enroll(name, *own, force=True)
        print(f"{len(store.speakers())} people are enrolled.")
        for network in (given.neural, "none"):
            found = search(Store(store.path, neural=network), tests, set(enrolled))
            print(f"With {Path(network).stem}: {found}", flush=True)


if __name__ == "__main__":
    main()
