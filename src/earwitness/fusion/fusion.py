"""System scores to one bounded, calibrated log-likelihood ratio."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from earwitness.base.errors import EarwitnessError
from earwitness.base.stored import Stored
from earwitness.base.types import Floats
from earwitness.fusion.bounds import supported_bounds
from earwitness.fusion.caution import Caution
from earwitness.fusion.evidence import Development, Evidence
from earwitness.fusion.guard import Guard
from earwitness.fusion.logistic import Logistic, Scale, train_logistic
from earwitness.fusion.svm import Svm, train_svm

type Method = Literal["logistic", "svm"]

_TARGETS, _NONTARGETS = 20_000, 100_000  # most trials that a regression learns from
_QUANTILES = 4001


class Validation(Stored, tag="validation"):
    """Cross-validated ratios of the development trials, for Tippett plots and false-accept rates.

    Attributes:
        targets: Evenly spaced quantiles of the target trials' log-likelihood ratios.
        nontargets: Likewise.
        pairs: Distinct pairs of speakers among the non-target trials.
    """

    targets: Floats
    nontargets: Floats
    occasions: int
    pairs: int

    def least_rate(self, bound: float) -> float:
        """The lowest false-accept rate that the trials show, for ratios that stop at `bound`."""
        finest = 1 / min(self.pairs, len(self.nontargets) - 1)
        return max(finest, float(np.mean(self.nontargets >= bound)))

    def exceeded_by(self, rate: float) -> float:
        """The ratio that no more than this share of the non-targets passed."""
        return float(self.nontargets[math.ceil((1 - rate) * (len(self.nontargets) - 1))])


class Fusion(Stored, tag="fusion"):
    """Turns the scores of one set of systems into a calibrated log-likelihood ratio.

    Attributes:
        svm: If there is one, `logistic` calibrates its output rather than fusing the systems.
        guard: In some models of format 1, it lowers what a shared setting could explain.
        bounds: The weakest and strongest log-likelihood ratio that is ever reported.
        inherited: The trials of a fusion that this one was adapted from, if they show lower
            false-accept rates than its own.
        likened: The systems whose plain cosines it weighs beside their scores.
        plain: If there is one, it weighs the scores alone, and takes over as `logistic` falls.
            Cosines are there to discount a likeness, and where there is little they only add noise.
        cued: In models of format 1, the systems whose cues join the conditions.
    """

    systems: tuple[str, ...]
    svm: Svm | None
    logistic: Logistic
    guard: Guard | None
    bounds: tuple[float, float]
    validation: Validation
    inherited: Validation | None = None
    likened: tuple[str, ...] = ()
    cued: tuple[str, ...] = ()
    caution: Caution = Caution()
    plain: Logistic | None = None

    def llr(self, evidence: Evidence) -> Floats:
        return np.clip(self.unbounded(evidence), *self.bounds)

    def unbounded(self, evidence: Evidence) -> Floats:
        """The ratio before bounds: it still ranks trials that the bounds make equal."""
        llr = self.unguarded(evidence)
        return self.guard.limit(llr, evidence) if self.guard else llr

    def unguarded(self, evidence: Evidence) -> Floats:
        """The ratio before the guard and the bounds."""
        scores = evidence.table(self.systems, self.likened)
        conditions = evidence.circumstances(self.cued)
        if self.svm:
            scores = self.svm.score(scores, conditions)[:, None]
        llr = self.logistic.llr(scores, conditions)
        if self.plain:
            low = self.plain.llr(evidence.table(self.systems), conditions)
            llr = low + (1 + np.tanh(llr / 2)) / 2 * (llr - low)
        return self.caution.apply(llr)

    def neutralised(self, evidence: Evidence, system: str) -> Evidence:
        """The evidence as it would be if one system stood halfway between targets and impostors."""
        centres = self.svm.scale.centre if self.svm else self.logistic.scores.centre
        neutral = np.full(len(evidence.conditions), centres[self.systems.index(system)])
        evidence = replace(evidence, scores=evidence.scores | {system: neutral})
        evidence = evidence.with_likeness(system, centres[len(self.systems) :], self.likened)
        if self.guard:
            return evidence.with_likeness(system, self.guard.scale.centre, self.guard.systems)
        return evidence

    def contributions(self, evidence: Evidence) -> dict[str, Floats]:
        """How much lower the reported ratio would be if each system in turn were neutral."""
        whole = self.llr(evidence)
        return {name: whole - self.llr(self.neutralised(evidence, name)) for name in self.systems}

    @property
    def least_rate(self) -> float:
        """The lowest false-accept rate that `threshold` takes."""
        return (self.inherited or self.validation).least_rate(self.bounds[1])

    def inheriting(self, base: Fusion) -> Fusion:
        """This fusion, with the base's bounds and false-accept rates where those reach further."""
        bounds = min(self.bounds[0], base.bounds[0]), max(self.bounds[1], base.bounds[1])
        theirs = base.inherited or base.validation
        further = theirs.least_rate(bounds[1]) < self.validation.least_rate(bounds[1])
        return replace(self, bounds=bounds, inherited=theirs if further else None)

    def rescaled(self, systems: Collection[str], trials: Development) -> Fusion:
        """This fusion, for a back end in which these systems score on another scale."""
        if not (columns := [i for i, name in enumerate(self.systems) if name in systems]):
            return self
        new = Scale.of(trials.evidence.table(self.systems), trials.weights(0.5))

        def moved(part: Logistic) -> Logistic:
            centre, spread = part.scores.centre.copy(), part.scores.spread.copy()
            centre[columns], spread[columns] = new.centre[columns], new.spread[columns]
            return replace(part, scores=Scale(centre, spread))

        return replace(self, logistic=moved(self.logistic), plain=self.plain and moved(self.plain))

    def threshold(self, false_accept_rate: float) -> float:
        """The least ratio that at most this share of the development non-targets reached.

        For a rate too low for them to show, inherited trials can only raise it.
        """
        least, own = self.least_rate, self.validation.least_rate(self.bounds[1])
        if not least <= false_accept_rate < 1:
            raise EarwitnessError(
                f"this model's calibration supports false-accept rates from {least * 1.05:.2g} "
                f"to under 1, not {false_accept_rate:g}; give a fraction, such as 0.01 for 1%"
            )
        llr = self.validation.exceeded_by(max(false_accept_rate, own))
        if self.inherited and false_accept_rate < own:
            llr = max(llr, self.inherited.exceeded_by(false_accept_rate))
        return math.nextafter(max(llr, self.bounds[0]), math.inf)


def train_fusion(
    trials: Development,
    systems: tuple[str, ...],
    method: Method,
    base: Fusion | None = None,
    caution: Caution | None = None,
    emphasis: Floats | None = None,
) -> Fusion:
    """Learn to fuse these systems from out-of-fold trials, or adapt a `base` fusion to them.

    Bounds and error rates come from each fold's trials through a fusion fitted on the others.
    """
    pairs = len(np.unique(np.sort(trials.speakers[~trials.is_target]) @ [1 << 32, 1]))
    trials = trials.sample(_TARGETS, _NONTARGETS)

    def fit(part: Development) -> Fusion:
        fusion = fit_fusion(part, systems, method, base, emphasis)
        return replace(fusion, caution=caution or Caution())

    llr = cross_validate(trials, fit)

    # Only trials with ample speech come near the bounds, so those are the ones to set them.
    speech = trials.evidence.conditions[:, 0]
    ample = speech >= min(np.median(speech[kind]) for kind in (trials.is_target, ~trials.is_target))
    bounds = supported_bounds(
        *_quantiles(llr[ample], trials.rows(ample), _NONTARGETS),
        target_count=trials.occasions,
        nontarget_count=pairs,
    )
    targets, nontargets = _quantiles(llr, trials, _QUANTILES)
    validation = Validation(targets, nontargets, trials.occasions, pairs)
    return replace(fit(trials), bounds=bounds, validation=validation)


def fit_fusion(
    trials: Development,
    systems: tuple[str, ...],
    method: Method,
    base: Fusion | None = None,
    emphasis: Floats | None = None,
) -> Fusion:
    """The weights alone: a fusion that is neither bounded nor validated.

    With an `emphasis` it has a `plain` part too, in which each fold counts for so many times more.
    """
    trials = trials.sample(_TARGETS, _NONTARGETS)
    evidence = trials.evidence
    likened = tuple(name for name in systems if name in evidence.likeness and method != "svm")
    likened, cued = (base.likened, base.cued) if base else (likened, ())
    scores, conditions = evidence.table(systems, likened), evidence.circumstances(cued)
    signed = scores.shape[1] - len(systems)
    svm = base.svm if base else None
    if svm is not None:
        scores = svm.score(scores, conditions)[:, None]
    elif method == "svm" and len(systems) > 1:
        # A machine flatters the trials that it learnt from, so calibration sees only others.
        svm, margins = train_svm(trials, systems), np.empty((len(scores), 1))
        for fold in np.unique(trials.folds):
            held = trials.folds == fold
            machine = svm if held.all() else train_svm(trials.rows(~held), systems)
            margins[held, 0] = machine.score(scores[held], conditions[held])
        scores = margins
    logistic = train_logistic(scores, conditions, trials, base.logistic if base else None, signed)
    plain, before = None, base.plain if base else None
    if emphasis is not None or before:
        factors = 1 if emphasis is None else emphasis[trials.folds]
        leaning = replace(trials, importance=trials.importance * factors)
        plain = train_logistic(evidence.table(systems), conditions, leaning, before)
    untried = Validation(np.empty(0), np.empty(0), 0, 0)
    return Fusion(
        systems,
        svm,
        logistic,
        None,
        (-math.inf, math.inf),
        untried,
        None,
        likened,
        cued,
        plain=plain,
    )


def cross_validate(trials: Development, train: Callable[[Development], Fusion]) -> Floats:
    """Each trial's ratio from a fusion that learnt from the other folds only."""
    llr = np.empty(len(trials.folds))
    for fold in np.unique(trials.folds):
        held = trials.folds == fold
        llr[held] = train(trials.rows(~held)).llr(trials.evidence.rows(held))
    return llr


def _quantiles(llr: Floats, trials: Development, count: int) -> Iterator[Floats]:
    """Of the targets' ratios, then of the non-targets'."""
    for kind in (trials.is_target, ~trials.is_target):
        levels, weights = np.linspace(0, 1, count), trials.importance[kind]
        yield np.quantile(llr[kind], levels, method="inverted_cdf", weights=weights).astype("f4")
