"""How often two strangers are *same* when their calls begin with one recorded prompt.

    python recipes/shared_prompt.py LibriSpeech/test-clean [--pairs N] [--neural NET]

The strangers are of one sex, and a third reader gives the prompt. In the telephone band each call
has a simulated line of its own, and in the full band its own codecs.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import earwitness
from earwitness import Corpus, EarwitnessError, Engine, Signal
from earwitness.audio.channel import simulate_channel, transmit
from earwitness.audio.reader import read
from earwitness.audio.spans import total_length
from earwitness.base.types import Floats
from earwitness.features.bands import RATES

PROMPT = 5
HEADINGS = (
    "| Band | Own speech | Prompt found | *Same* without it | *Same* with it "
    "| *Same* were it left in | No verdict |\n| --- |" + " ---: |" * 6
)


def calls(corpus: Corpus, rate: int, seconds: int, count: int) -> Iterator[list[Floats]]:
    """Pairs of calls, each a prompt and then so many seconds of a stranger."""
    rng, said = np.random.default_rng([rate, seconds]), defaultdict(list)
    for recording in corpus.recordings:
        said[recording.speaker].append(recording)

    def speech(speaker: str, seconds: int) -> Floats:
        samples, own = np.empty(0, np.float32), said[speaker]
        while len(samples) < seconds * rate:
            samples = np.r_[samples, read(own[rng.integers(len(own))].source, rate=rate)]
        return samples[: seconds * rate] * np.float32(rng.uniform(0.03, 0.1) / samples.std())

    line = simulate_channel if rate == RATES["telephone"] else transmit
    for _ in range(count):
        voice, first, *rest = rng.permutation(sorted(said))
        second = next(each for each in rest if said[each][0].sex == said[first][0].sex)
        prompt = speech(voice, PROMPT)
        yield [
            line(np.r_[prompt, speech(each, seconds)], rate=rate, rng=rng)
            for each in (first, second)
        ]


def outcome(engine: Engine, pair: list[Floats], rate: int) -> Iterator[str]:
    """The columns in which a pair counts."""
    whole, own = ([Signal(x[start * rate :], rate) for x in pair] for start in (0, PROMPT))
    first, second = engine.summarise(*whole)
    if engine.judge(engine.enrol([first]), engine.probe(second)).decision == "same":
        yield "left in"
    for name, sides in (("without", own), ("with", whole)):
        try:
            verdict = engine.verify(*sides)
        except EarwitnessError:  # too little speech, or several voices on both sides
            yield f"none {name}"
            continue
        if verdict.decision == "same":
            yield name
        if min(map(total_length, verdict.shared)) > PROMPT / 2:
            yield f"found {name}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--pairs", type=int, default=50)
    parser.add_argument("--neural")
    given = parser.parse_args()
    corpus, engine = earwitness.read_corpus(given.corpus), Engine(neural=given.neural, jobs=1)
    print(HEADINGS)
    for (band, rate), seconds in product(RATES.items(), (5, 10)):
        pairs = calls(corpus, rate, seconds, given.pairs)
        counts = Counter(name for pair in pairs for name in outcome(engine, pair, rate))
        cells = (counts[name] for name in ("found with", "without", "with", "left in", "none with"))
        print(f"| {band} | {seconds} s | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
