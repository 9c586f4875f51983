"""Adapting a model's cohorts and calibration to a user's own recordings."""

import logging
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from earwitness.corpus.conditions import Pairing, conditions_of
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.evaluation.metrics import measure
from earwitness.features.bands import RATES, Band
from earwitness.fusion.evidence import Development
from earwitness.fusion.fusion import Fusion, cross_validate, fit_fusion, train_fusion
from earwitness.fusion.logistic import usual_range
from earwitness.model.backend import Backend, Branch
from earwitness.model.extractor import Systems
from earwitness.model.model import Model
from earwitness.parallel.workspace import Workspace, open_workspace
from earwitness.systems.default.network import PlainCosine
from earwitness.training.branch import by_speaker, with_speech
from earwitness.training.development import develop
from earwitness.training.familiar import discount_heard
from earwitness.training.pieces import decode_corpora
from earwitness.training.protocol import TOO_EASY, make_protocol
from earwitness.training.takes import Take, cut_takes, original_takes
from earwitness.training.train import Corpora, bands_of, describe, read_corpora
from earwitness.wording import ratio_text

_log = logging.getLogger(__name__)
_KEPT = "Adapting to them is no better than the given model, so the band stays as it was."


@dataclass(frozen=True)
class Change:
    """What the user's recordings showed in one band, and what came of it.

    Attributes:
        before: The given model's Cllr on trials among the user's speakers.
        after: The adapted one's, with each trial's speakers kept out of cohort and calibration.
        adapted: Whether that was better. If not, the band is as it was in the given model.
        bounds: The weakest and strongest log-likelihood ratio that these trials alone support.
        least_false_accept_rate: The lowest that they alone can show.
        statement: All this in words.
    """

    before: float
    after: float
    targets: int
    nontargets: int
    speakers: int
    adapted: bool
    bounds: tuple[float, float]
    least_false_accept_rate: float
    statement: str


@dataclass(frozen=True)
class Calibration:
    model: Model
    bands: dict[Band, Change]


def calibrate(
    corpora: Corpora,
    *,
    known_condition: str | None = None,
    questioned_condition: str | None = None,
    model: AnyModel = None,
    neural: Networks = None,
    jobs: int | None = None,
) -> Calibration:
    """Adapt a model to labelled recordings like those that it will judge.

    The result has the same extractor, and can do all that the given model can. A band that would
    gain nothing stays as it is, as does the calibration for a network that is not in use.

    Given conditions, every trial sets known speech in the one against questioned speech in the
    other, other recordings are left out, and the card's `conditions` says so for each band.
    """
    pairing = Pairing(known_condition, questioned_condition)
    read = [pairing.narrow(each) for each in read_corpora(corpora)]
    kinds = conditions_of(recording for each in read for recording in each.recordings)
    if len(kinds) > 1 and not pairing:
        _log.info("The trials mix %d conditions; name the case's, to pair them so", len(kinds))
    engine = Engine.of(model, neural)
    given, extractor, name = engine.model, engine.extractor, ", ".join(each.name for each in read)
    branches, changes = dict(given.backend.branches), dict[Band, Change]()
    refitted = dict[Band, dict[str, Any]]()
    with open_workspace(engine.jobs if jobs is None else jobs) as space:
        pieces = decode_corpora(space, read, extractor.front_end)
        for band in bands_of(pieces, branches, pairing):
            takes, systems = original_takes(pieces, RATES[band]), extractor.systems[band]
            branches[band], changes[band], refitted[band] = _adapt(
                space, band, systems, branches[band], takes, name, pairing
            )
    adapted = [band for band, change in changes.items() if change.adapted]
    sources = given.card["calibrated_on"] | dict.fromkeys(adapted, describe(read, pieces))
    card = given.card | {"calibrated_on": sources}
    if adapted:  # a report must tell which trials stand behind each fusion
        card |= {"refitted": {band: refitted[band] for band in adapted}, "adapted_from": given.card}
    paired = {band: c for band, c in card.pop("conditions", {}).items() if band not in adapted}
    if paired := paired | {band: asdict(pairing) for band in adapted if pairing}:
        card["conditions"] = paired
    return Calibration(replace(given, backend=Backend(branches), card=card), changes)


def _adapt(
    space: Workspace,
    band: Band,
    systems: Systems,
    branch: Branch,
    originals: list[Take],
    name: str,
    pairing: Pairing,
) -> tuple[Branch, Change, dict[str, Any]]:
    """The band as it will be, what came of it, and the card's record of what was refitted."""
    usable = with_speech(space, {}, band, originals + cut_takes(originals))
    protocol = make_protocol(usable, name, pairing=pairing)
    if protocol.easy:
        _log.warning(TOO_EASY, name)
    takes = with_speech(space, systems, band, protocol.takes)

    at_hand = branch.only(systems)
    # A fusion that cannot be refitted holds only for the cohorts that it was fitted with.
    missing, base = [key for key in branch.scorers if key not in systems], at_hand.fusions[0]
    # Adapting gives these a cohort, so that their scores are cosines no longer.
    plain = [
        k for k, each in branch.scorers.items() if isinstance(each, PlainCosine) and not missing
    ]

    def adapt(fold: int | None) -> tuple[Systems, Branch]:
        data = by_speaker(space, protocol.folds.outside(fold, takes))
        scorers = {key: s.adapted(systems[key], data) for key, s in branch.scorers.items()}
        return systems, replace(branch, scorers=scorers)

    def fit(trials: Development) -> Fusion:
        return fit_fusion(trials, base.systems, "logistic", base.rescaled(plain, trials))

    given = develop(space, lambda _: (systems, at_hand), band, protocol)
    trials = given if missing else develop(space, adapt, band, protocol)
    trials = discount_heard(trials, systems, band, protocol)
    refitted = {
        f.systems: train_fusion(trials, f.systems, "logistic", f.rescaled(plain, trials))
        for f in at_hand.fusions
    }
    own, same = refitted[base.systems], trials.is_target
    whole = own.inheriting(base)
    before = measure(base.llr(given.evidence), same).cllr
    after = measure(np.clip(cross_validate(trials, fit), *whole.bounds), same).cllr
    counts = int(same.sum()), int((~same).sum()), len(np.unique(trials.speakers))
    words = (
        f"{_support(own, counts[2])} {_outcome(own, whole, missing) if after < before else _KEPT}"
    )
    words = f"The trials set {pairing}. {words}" if pairing else words
    change = Change(before, after, *counts, after < before, own.bounds, own.least_rate, words)
    if not change.adapted:
        return branch, change, {}
    fusions = (
        refitted[f.systems].inheriting(f) if f.systems in refitted else f for f in branch.fusions
    )
    limits = usual_range(trials.evidence.conditions).tolist()
    record = {"fusions": tuple(refitted), "limits": tuple(map(tuple, limits))}
    scorers = branch.scorers if missing else adapt(None)[1].scorers
    return Branch(scorers, tuple(fusions)), change, record


def _support(own: Fusion, speakers: int) -> str:
    return f"By themselves, these {speakers:,} speakers support {_reach(own)}."


def _outcome(own: Fusion, whole: Fusion, missing: list[str]) -> str:
    words = "The band is adapted to them."
    if _reach(whole) != _reach(own):
        words += f" It gives {_reach(whole)}; the difference rests on the given model's trials."
    if missing:
        words += (
            f" No network was in use for {', '.join(missing)}, so the cohorts and the calibration "
            "with that network stay as they were."
        )
    return words


def _reach(fusion: Fusion) -> str:
    low, high = map(ratio_text, fusion.bounds)
    least = 1.05 * fusion.least_rate  # so that rounding names no rate that would be refused
    rates = (
        f"false-accept rates down to {100 * least:.2g}%" if least < 1 else "no false-accept rate"
    )
    return f"ratios from {low} to {high} and {rates}"
