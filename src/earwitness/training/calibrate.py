"""Adapting a model's cohorts and calibration to a user's own recordings."""

import logging
from dataclasses import dataclass, replace

from earwitness.base.types import PathLike
from earwitness.evaluation.metrics import measure
from earwitness.features.bands import RATES, Band
from earwitness.fusion.evidence import Development
from earwitness.fusion.fusion import Fusion, cross_validate, train_fusion
from earwitness.model.branch import Branch
from earwitness.model.file import ready, resolve
from earwitness.model.model import Model
from earwitness.parallel.workspace import Workspace, open_workspace
from earwitness.training.branch import by_speaker, with_speech
from earwitness.training.development import Chosen, develop
from earwitness.training.pieces import decode_corpora
from earwitness.training.protocol import TOO_EASY, make_protocol
from earwitness.training.takes import Take, cut_takes, original_takes
from earwitness.training.train import Corpora, bands_of, describe, read_corpora

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    """Cllr on trials among the user's speakers: the given model's, then the adapted one's.

    For `after`, each trial's speakers were kept out of both the cohort and the calibration.
    """

    before: float
    after: float
    targets: int
    nontargets: int


@dataclass(frozen=True)
class Calibration:
    model: Model
    bands: dict[Band, Change]


def calibrate(
    corpora: Corpora,
    *,
    model: Model | PathLike | None = None,
    neural: PathLike | None = None,
    jobs: int | None = None,
) -> Calibration:
    """Adapt a model to labelled recordings like those that it will judge.

    Without `neural`, the result has no neural system, since that would be left uncalibrated.
    """
    given = resolve(model)
    running, read = ready(given, neural), read_corpora(corpora)
    name, branches, changes = ", ".join(corpus.name for corpus in read), dict(running.branches), {}
    with open_workspace(jobs) as space:
        pieces = decode_corpora(read, space.workers, space.cache)
        for band in bands_of(pieces, branches):
            takes = original_takes(pieces, RATES[band])
            branches[band], changes[band] = _adapt(space, band, branches[band], takes, name)
    for band, branch in branches.items():  # the systems as stored, which name no local path
        systems = {system: given.branches[band].systems[system] for system in branch.systems}
        branches[band] = replace(branch, systems=systems)
    sources = given.card["calibrated_on"] | dict.fromkeys(changes, describe(read, pieces))
    card = given.card | {"calibrated_on": sources}
    return Calibration(replace(given, branches=branches, card=card), changes)


def _adapt(
    space: Workspace, band: Band, branch: Branch, originals: list[Take], name: str
) -> tuple[Branch, Change]:
    protocol = make_protocol(with_speech(space, {}, band, originals + cut_takes(originals)), name)
    if protocol.easy:
        _log.warning(TOO_EASY, name)
    takes = with_speech(space, branch.systems, band, protocol.takes)

    def adapt(chosen: Chosen) -> Branch:
        data = by_speaker(space, filter(chosen, takes))
        scorers = {key: s.adapted(branch.systems[key], data) for key, s in branch.scorers.items()}
        return Branch(branch.systems, scorers)

    def refit(trials: Development, base: Fusion = branch.fusions[0]) -> Fusion:
        return train_fusion(trials, base.systems, "logistic", base)

    before = develop(lambda _: branch, band, protocol, space.workers)
    after = develop(adapt, band, protocol, space.workers)
    same = after.is_target
    change = Change(
        measure(branch.fusions[0].llr(before.evidence), same).cllr,
        measure(cross_validate(after, refit), same).cllr,
        int(same.sum()),
        int((~same).sum()),
    )
    fusions = tuple(refit(after, fusion) for fusion in branch.fusions)
    return replace(adapt(lambda _: True), fusions=fusions), change
