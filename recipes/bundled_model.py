"""Rebuild the bundled model, or check its recipe on corpora that it never heard.

    python recipes/bundled_model.py LIBRISPEECH SPEECHOCEAN CREMA AN4 -o bundled.ewm
    python recipes/bundled_model.py LIBRISPEECH SPEECHOCEAN CREMA AN4 --leave-out

The folders are the corpora as their publishers lay them out; docs/model-card.md names them.
"""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import public_corpora

import earwitness
from earwitness import Augmentation, Corpus, Costs, Settings
from earwitness.features.bands import RATES
from earwitness.parallel.workspace import Workspace, open_workspace
from earwitness.training.branch import plan_folds, train_branch, with_speech
from earwitness.training.development import develop
from earwitness.training.pieces import decode_corpora
from earwitness.training.protocol import make_folds, make_protocol
from earwitness.training.takes import cut_takes, long_takes, original_takes

# The background models hear LibriSpeech alone. Leaving another corpus out then changes only the
# scorers and the fusion, so the check reuses every summary and yet has never heard that corpus.
SETTINGS = Settings(
    units=("alisp", "phones"),
    augmentation=Augmentation(channels=2, speeds=(0.9, 1.1), speed_channel=True),
    tests_each=6,
    simulated_weight=1.0,
    background_corpora=1,
)


def leave_out(space: Workspace, corpora: Sequence[Corpus]) -> None:
    """Train the full band without each later corpus in turn, and try it on that corpus.

    Calibration has two folds rather than four, to save time.
    """
    pieces = decode_corpora(space, corpora, SETTINGS.front_end)
    takes = original_takes(pieces, RATES["full"])
    print("| Left out | Same-sex non-target trials | Decided *same* | Targets decided *same* |")
    print("| --- | ---: | ---: | ---: |")
    for index, corpus in enumerate(corpora[1:], 1):
        heard = [take for take in takes if take.corpus != index]
        unheard = [take for take in takes if take.corpus == index]
        settings, name = replace(SETTINGS, folds=2), "the other corpora"
        folds = plan_folds(space, "full", heard, settings, name)
        systems, branch, _ = train_branch(space, "full", heard, folds, settings, name)
        tested = unheard + cut_takes(unheard) + long_takes(unheard, Augmentation())
        usable = with_speech(space, {}, "full", tested)
        protocol = make_protocol(usable, corpus.name, make_folds(usable, corpus.name, 2))
        trials = develop(space, lambda _, built=(systems, branch): built, "full", protocol)
        same = branch.fusions[0].llr(trials.evidence) >= Costs().threshold
        others, own = same[~trials.is_target], same[trials.is_target]
        print(f"| {corpus.name} | {len(others):,} | {others.mean():.2%} | {own.mean():.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    names = ("librispeech", "speechocean", "crema", "an4")
    for name in names:
        parser.add_argument(name, type=Path)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("-o", "--output", type=Path)
    job.add_argument("--leave-out", action="store_true")
    parser.add_argument("--neural", default="campplus", help="CAM++, by name or as a file")
    parser.add_argument("--cache", type=Path, help="shares work between the two jobs")
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    corpora = [getattr(public_corpora, name)(getattr(given, name)) for name in names]
    if given.leave_out:
        with open_workspace(cache=given.cache) as space:
            leave_out(space, corpora)
    else:
        model = earwitness.train(corpora, SETTINGS, neural=given.neural, cache=given.cache)
        model.save(given.output)


if __name__ == "__main__":
    main()
