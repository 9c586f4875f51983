"""Rebuild the bundled model, and check its calibration on each corpus left out in turn.

    python recipes/bundled_model.py DATA -o src/earwitness/model/bundled.ewm

DATA holds the corpora that docs/model-card.md names. The systems learn from the speakers that the
packaged networks heard, and the calibration from all the others.
"""

import argparse
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import held_out_trials
import numpy as np
import public_corpora

from earwitness import Augmentation, Corpus, Costs, Model, Settings, load
from earwitness.base.stored import digest, remembered
from earwitness.base.types import Floats, Mask
from earwitness.evaluation.metrics import measure
from earwitness.features.bands import RATES, Band
from earwitness.fusion.caution import Caution
from earwitness.fusion.evidence import Development
from earwitness.fusion.fusion import Fusion, cross_validate, fit_fusion, train_fusion
from earwitness.model.backend import Backend, Branch
from earwitness.model.extractor import Extractor, Systems
from earwitness.parallel.workspace import Workspace, open_workspace
from earwitness.systems.default.network import NetworkSystem, PlainCosine
from earwitness.systems.system import System
from earwitness.training.branch import background_takes, by_speaker, sets_at_hand, with_speech
from earwitness.training.development import develop
from earwitness.training.pieces import Piece, decode_corpora
from earwitness.training.takes import copied_takes, cut_takes, original_takes
from earwitness.training.train import describe, make_card
from earwitness.units.segmentation import Segmenter
from earwitness.verdict import decide

SETTINGS = Settings(
    units=("alisp", "phones"),
    augmentation=Augmentation(channels=1, speeds=(0.9, 1.1), speed_channel=True),
    background_corpora=1,
)

# More speakers help far more than more of one, so each session gives only so many recordings.
_EACH_SESSION = {"LibriSpeech": 14, "speechocean762": 15, "CREMA-D": 7, "Speech Commands": 20}
_HELD_OUT_EACH_SESSION = {"LibriSpeech": 16, "Arabic Speech Commands": 120}
_FEWEST_WORDS = 14  # from a speaker of Speech Commands, who would otherwise fill the cohorts


def heard_corpora(data: Path) -> list[Corpus]:
    *corpora, words = public_corpora.corpora(data, held_out=False)
    said = Counter(each.speaker for each in words.recordings)
    kept = tuple(each for each in words.recordings if said[each.speaker] >= _FEWEST_WORDS)
    corpora.append(Corpus(words.name, kept))
    return [public_corpora.at_most(each, _EACH_SESSION[each.name]) for each in corpora]


def held_out_corpora(data: Path) -> list[Corpus]:
    corpora = public_corpora.corpora(data, held_out=True)
    return [public_corpora.at_most(c, _HELD_OUT_EACH_SESSION.get(c.name, 20)) for c in corpora]


def learn(space: Workspace, band: Band, pieces: Sequence[Piece]) -> tuple[Systems, Branch]:
    """The embedded systems and their scorers."""
    originals = original_takes(pieces, RATES[band])
    copies = copied_takes(originals, SETTINGS.augmentation, {})
    background = background_takes(originals, copies, SETTINGS)
    data, kept = space.dataset(background), {take.key: take for take in background}
    systems = {
        name: recipe if isinstance(recipe, System) else data.trained(recipe)
        for name, recipe in SETTINGS.recipes(band).items()
    }
    takes = [kept.get(take.key, take) for take in originals + copies + cut_takes(originals)]
    takes = with_speech(space, {k: s for k, s in systems.items() if not s.slow}, band, takes)
    scorers = {}
    for name, system in systems.items():
        own = [take for take in takes if take.speed == 1 or not system.slow]
        path = space.cache / "trained" / digest([system, [take.key for take in own]])
        scorers[name] = remembered(path, lambda s=system, own=own: s.fit(by_speaker(space, own)))
    return systems, Branch(scorers)


def try_out(
    space: Workspace, band: Band, pieces: Sequence[Piece], systems: Systems, branch: Branch
) -> Development:
    """The held-out trials, in which each corpus is a fold and weighs the same."""
    samples = list(held_out_trials.samples(pieces, RATES[band]))
    usable = {take.key for take in with_speech(space, systems, band, [s.take for s in samples])}
    samples = [sample for sample in samples if sample.take.key in usable]
    unlabelled = [t for t in original_takes(pieces, RATES[band]) if not t.recording.sex]
    longest = {take.person: take for take in sorted(unlabelled, key=lambda take: take.duration)}
    pitches = space.dataset(list(longest.values())).map(held_out_trials.median_pitch)
    protocol, weights = held_out_trials.protocol_of(
        samples, dict(zip(longest, pitches, strict=True))
    )
    trials = develop(space, lambda _: (systems, branch), band, protocol)
    return replace(trials, importance=weights)


def calibrate(
    trials: Development, systems: tuple[str, ...], names: Sequence[str], title: str
) -> Fusion:
    """One fusion. It prints how each corpus fares under a calibration that never saw it."""
    # Low ratios must hold for one person on two days, which LibriSpeech alone shows.
    emphasis = np.array([len(names) - 1 if name == "LibriSpeech" else 1 for name in names])
    llr = cross_validate(trials, lambda part: fit_fusion(part, systems, "logistic", None, emphasis))
    impostors = 0.015 if "neural" in systems else 0.02
    # CAM++ puts wideband impostors so far down that a margin for changed voices costs little.
    confidence = 0.95 if "neural" in systems and title == "full" else None
    limits = {"impostors": impostors, "targets": 0.03, "confidence": confidence}
    caution = Caution.fit(llr, trials, **limits)
    print(f"\n{title} band, with {', '.join(systems)}; {caution}:\n")
    print(
        "| Left out | Best system's EER % | EER % | Cllr | Targets *same* | Impostors *same* "
        "| Targets *different* |\n| --- |" + " ---: |" * 6
    )
    for fold, name in enumerate(names):
        own = trials.folds == fold
        unseen = Caution.fit(llr[~own], trials.rows(~own), **limits).apply(llr[own])
        print(f"| {name} | {_cells(trials.rows(own), systems, unseen, caution.apply(llr[own]))} |")
    return train_fusion(trials, systems, "logistic", caution=caution, emphasis=emphasis)


def _cells(trials: Development, systems: Sequence[str], llr: Floats, shipped: Floats) -> str:
    """In brackets are the errors under the shipped caution, which this corpus helped to set."""
    target, weights = trials.is_target, trials.weights(0.5)

    def share(ratios: Floats, kind: Mask, decision: str) -> str:
        said = np.array([decide(each, Costs().threshold) for each in ratios[kind]])
        return f"{np.average(said == decision, weights=weights[kind]):.1%}"

    best = min(measure(trials.evidence.scores[name], target).eer for name in systems)
    cllr = weights @ np.logaddexp(0, np.where(target, -llr, llr)) / np.log(2)
    errors = (
        f"{share(llr, kind, decision)} ({share(shipped, kind, decision)})"
        for kind, decision in ((~target, "same"), (target, "different"))
    )
    eers = (f"{100 * eer:.1f}" for eer in (best, measure(llr, target).eer))
    return " | ".join([*eers, f"{cllr:.2f}", share(llr, target, "same"), *errors])


def uncalibrated(space: Workspace, data: Path) -> Model:
    """All that is learnt from the heard speakers."""
    corpora = heard_corpora(data)
    pieces, systems, branches = decode_corpora(space, corpora, SETTINGS.front_end), {}, {}
    for band in RATES:
        systems[band], branches[band] = learn(space, band, pieces)
    extractor = Extractor(SETTINGS.front_end, systems)
    card = make_card(SETTINGS, describe(corpora, pieces), {})
    return Model(extractor, Backend(branches), recognisers(space, pieces), card)


def calibrated(space: Workspace, data: Path, model: Model, network: NetworkSystem) -> Model:
    """The model with the network's system, and with fusions from the held-out speakers."""
    corpora = held_out_corpora(data)
    pieces = decode_corpora(space, corpora, model.extractor.front_end)
    names, systems, branches = [each.name for each in corpora], {}, {}
    for band in RATES:
        systems[band] = model.extractor.systems[band] | {"neural": network}
        branch = Branch(model.backend.branches[band].scorers | {"neural": PlainCosine()})
        trials = try_out(space, band, pieces, systems[band], branch)
        fusions = (calibrate(trials, each, names, band) for each in sets_at_hand(systems[band]))
        branches[band] = replace(branch, fusions=tuple(fusions))
    card = model.card | {"calibrated_on": dict.fromkeys(branches, describe(corpora, pieces))}
    extractor = replace(model.extractor, systems=systems)
    return replace(model, extractor=extractor, backend=Backend(branches), card=card)


def recognisers(space: Workspace, pieces: Sequence[Piece]) -> dict[str, Segmenter]:
    originals = original_takes(pieces, RATES["telephone"])
    copies = copied_takes(originals, SETTINGS.augmentation, {})
    data = space.dataset(background_takes(originals, copies, SETTINGS))
    return {kind: data.trained(recipe) for kind, recipe in SETTINGS.segmenters().items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--neural", default="campplus", help="CAM++, by name or as a file")
    parser.add_argument("--cache", type=Path, help="lets the same command carry on after a stop")
    parser.add_argument("--keep", type=Path, help="a model that is only to be calibrated anew")
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with open_workspace(cache=given.cache) as space:
        network = NetworkSystem.known("campplus", given.neural)
        model = load(given.keep) if given.keep else uncalibrated(space, given.data)
        calibrated(space, given.data, model, network).save(given.output)


if __name__ == "__main__":
    main()
