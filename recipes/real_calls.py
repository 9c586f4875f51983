"""The default answers on real telephone calls, by people whom no part of the model has heard.

    python recipes/real_calls.py HARPER_VALLEY [--model M] [--neural NET]

HARPER_VALLEY is a clone of the Gridspace-Stanford Harper Valley corpus. Each side of a call is
taken whole, with its silences, and a target trial spans two days.
"""

import argparse
import json
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path

from calls import HEADINGS, row
from public_corpora import at_most

import earwitness
from earwitness import Corpus, Engine, Recording, Source, Trials

_EACH_DAY = 2  # sides of calls from one speaker


def harper_valley(root: Path) -> Corpus:
    """Each day counts as a session."""
    recordings = []
    for path in sorted(root.glob("data/metadata/*.json")):
        call = json.loads(path.read_text())
        day = datetime.fromtimestamp(call["start_time_ms"] / 1000, UTC).date().isoformat()
        for role in ("agent", "caller"):
            source = Source(root / f"data/audio/{role}/{path.stem}.wav")
            speaker = str(call[role]["speaker_id"])
            recordings.append(Recording(f"{path.stem}-{role}", source, speaker, None, day))
    return Corpus("Harper Valley", tuple(recordings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path, help="instead of the bundled model")
    parser.add_argument("--neural")
    given = parser.parse_args()
    corpus = at_most(harper_valley(given.folder), _EACH_DAY)
    pairs = [
        (a, b)
        for a, b in combinations(corpus.recordings, 2)
        if (a.speaker, a.session) != (b.speaker, b.session)
    ]
    trials = Trials.of(((a.id, b.id) for a, b in pairs), [a.speaker == b.speaker for a, b in pairs])
    scores = earwitness.score(trials, corpus, model=Engine(given.model, neural=given.neural))
    llr, systems = scores.columns["llr"], {k: v for k, v in scores.columns.items() if k != "llr"}
    print(f"{len(corpus.recordings)} sides; {trials.is_target.sum()} targets in {len(trials)}")
    print(HEADINGS, row(corpus.name, llr, systems, scores.trials, corpus), sep="\n")


if __name__ == "__main__":
    main()
