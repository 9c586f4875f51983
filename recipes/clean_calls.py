"""Make a corpus for `earwitness experiment` from LibriSpeech, with no simulated lines.

    python recipes/clean_calls.py LibriSpeech OUT

A "call" is about a minute of one chapter at 8 kHz. OUT gets `train/` from the dev sets and
train-clean-100, and `eval/` from test-clean. Trials are of one sex, and never of one chapter.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from public_corpora import librispeech

from earwitness import Corpus, Recording, Source
from earwitness.audio.reader import read, write_wav
from earwitness.base.types import Floats

_RATE, _SECONDS, _ENROLLED = 8000, 50, 8
_PARTS = {"train": (("dev-clean", "dev-other", "train-clean-100"), 3), "eval": (("test-clean",), 4)}
"""Each part's subsets, and the most calls that a chapter gives."""


def joined(utterances: list[Recording]) -> Iterator[Floats]:
    """A chapter's calls. One that is too short for any gives a shorter one."""
    samples, count = np.empty(0, np.float32), 0
    for each in utterances:
        samples = np.r_[samples, read(each.source, rate=_RATE)]
        if len(samples) >= _SECONDS * _RATE:
            yield samples
            samples, count = samples[:0], count + 1
    if not count:
        yield samples


def write_calls(corpus: Corpus, most: int, folder: Path) -> list[Recording]:
    """Write a Kaldi data directory."""
    chapters, calls = defaultdict(list), []
    for each in corpus.recordings:
        chapters[each.speaker, each.sex, each.session].append(each)
    for (speaker, sex, session), utterances in chapters.items():
        for samples in islice(joined(utterances), most):
            id = f"{speaker}-{len(calls)}"
            write_wav(path := folder / f"audio/{id}.wav", samples, _RATE)
            calls.append(Recording(id, Source(path), speaker, sex, session))
    lists = {
        "wav.scp": {call.id: f"audio/{call.id}.wav" for call in calls},
        "utt2spk": {call.id: call.speaker for call in calls},
        "utt2session": {call.id: call.session for call in calls},
        "spk2gender": {call.speaker: call.sex for call in calls},
    }
    for name, pairs in lists.items():
        (folder / name).write_text("".join(f"{key} {value}\n" for key, value in pairs.items()))
    return calls


def write_trials(calls: list[Recording], folder: Path) -> None:
    """For each chapter, one list enrols its reader's other chapters, and one its own first call."""
    chapters = {(call.speaker, call.session): call for call in reversed(calls)}
    enrolments, lists = [], defaultdict(list)
    for (speaker, session), first in chapters.items():
        own = [call for call in calls if call.speaker == speaker]
        others = [call for call in own if call.session != session]
        models = [("core", first.id, others)]
        if len(others) >= 3:
            enrolments.append([f"not-{first.id}", *(call.id for call in others[:_ENROLLED])])
            models.append(("multi", f"not-{first.id}", [c for c in own if c.session == session]))
        strangers = [call for call in calls if call.sex == first.sex and call.speaker != speaker]
        for name, model, targets in models:
            lists[f"trials-{name}"] += [[model, call.id, "target"] for call in targets]
            lists[f"trials-{name}"] += [[model, call.id, "nontarget"] for call in strangers]
    for name, rows in (lists | {"enrollments-multi": enrolments}).items():
        (folder / name).write_text("".join(" ".join(row) + "\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("librispeech", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    calls = {
        name: write_calls(librispeech(given.librispeech, subsets), most, given.out / name)
        for name, (subsets, most) in _PARTS.items()
    }
    write_trials(calls["eval"], given.out / "eval")


if __name__ == "__main__":
    main()
