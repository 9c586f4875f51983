"""How well voices are found and compared in conversations, and how often one person is split.

    python recipes/conversations.py FOLDER... [--single CORPUS]... [--neural none]

Each FOLDER has `audio/` and `reference.rttm`. If it has `trials-present`, it is a corpus too.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from calls import HEADINGS, row

import earwitness
from earwitness import Engine
from earwitness.audio.held import hold_channels
from earwitness.parallel.workers import start_workers
from earwitness.tasks.diarize import diarize_all


def measure(engine: Engine, folder: Path) -> None:
    reference = folder / "reference.rttm"
    names = {line.split()[1] for line in reference.read_text().splitlines()}
    files = sorted(path for path in (folder / "audio").iterdir() if path.stem in names)
    found = diarize_all(files, model=engine)
    errors = earwitness.evaluate_diarization(found, reference, collar=0.25)
    print(
        f"{folder.name}: DER {errors.der:.1%} (missed {errors.missed / errors.speech:.1%}, false "
        f"alarms {errors.false_alarm / errors.speech:.1%}, confusion "
        f"{errors.confusion / errors.speech:.1%}); the right number of voices in "
        f"{errors.right_count} of {errors.recordings}"
    )
    if (listed := folder / "trials-present").exists():
        corpus = earwitness.read_corpus(folder)
        scores = earwitness.score(listed, corpus, model=engine)
        llr, systems = (
            scores.columns["llr"],
            {k: v for k, v in scores.columns.items() if k != "llr"},
        )
        print(HEADINGS, row("present", llr, systems, scores.trials, corpus), sep="\n")


def count_voices(engine: Engine, sources: Iterable[earwitness.Source]) -> list[int]:
    with start_workers() as workers:
        find = engine.listener.diarizer.find
        return list(workers.map(lambda source: len(find(hold_channels(source))[0]), sources))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--single", type=Path, action="append", default=[], help="one voice each")
    parser.add_argument("--neural")
    given = parser.parse_args()
    engine = Engine(neural=given.neural)
    for folder in given.folders:
        measure(engine, folder)
    for path in given.single:
        counts = count_voices(engine, [r.source for r in earwitness.read_corpus(path).recordings])
        print(f"{path.name}: {np.mean(np.greater(counts, 1)):.1%} of {len(counts)} are split")


if __name__ == "__main__":
    main()
