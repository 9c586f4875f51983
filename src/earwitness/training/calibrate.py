"""Adapting a model's cohorts and calibration to a user's own recordings."""

import logging
from dataclasses import dataclass, replace

from earwitness.engine import AnyModel, Engine, Networks
from earwitness.evaluation.metrics import measure
from earwitness.features.bands import RATES, Band
from earwitness.fusion.evidence import Development
from earwitness.fusion.fusion import Fusion, cross_validate, fit_fusion, train_fusion
from earwitness.model.backend import Backend, Branch
from earwitness.model.extractor import Systems
from earwitness.model.model import Model
from earwitness.parallel.workspace import Workspace, open_workspace
from earwitness.training.branch import by_speaker, with_speech
from earwitness.training.development import develop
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
    model: AnyModel = None,
    neural: Networks = None,
    jobs: int | None = None,
) -> Calibration:
    """Adapt a model to labelled recordings like those that it will judge.

    The result has the same extractor. Its back end has no place for a network that is not in use,
    since that would be left uncalibrated.
    """
    read, engine = read_corpora(corpora), Engine.of(model, neural)
    given, extractor, name = engine.model, engine.extractor, ", ".join(each.name for each in read)
    branches = {b: each.only(extractor.systems[b]) for b, each in given.backend.branches.items()}
    changes = {}
    with open_workspace(engine.jobs if jobs is None else jobs) as space:
        pieces = decode_corpora(space, read, extractor.front_end)
        for band in bands_of(pieces, branches):
            takes, systems = original_takes(pieces, RATES[band]), extractor.systems[band]
            branches[band], changes[band] = _adapt(
                space, band, systems, branches[band], takes, name
            )
    sources = given.card["calibrated_on"] | dict.fromkeys(changes, describe(read, pieces))
    card = given.card | {"calibrated_on": sources}
    return Calibration(replace(given, backend=Backend(branches), card=card), changes)


def _adapt(
    space: Workspace, band: Band, systems: Systems, branch: Branch, originals: list[Take], name: str
) -> tuple[Branch, Change]:
    protocol = make_protocol(with_speech(space, {}, band, originals + cut_takes(originals)), name)
    if protocol.easy:
        _log.warning(TOO_EASY, name)
    takes = with_speech(space, systems, band, protocol.takes)

    def adapt(fold: int | None) -> tuple[Systems, Branch]:
        data = by_speaker(space, protocol.folds.outside(fold, takes))
        scorers = {key: s.adapted(systems[key], data) for key, s in branch.scorers.items()}
        return systems, Branch(scorers)

    def fit(trials: Development) -> Fusion:
        return fit_fusion(trials, branch.fusions[0].systems, "logistic", branch.fusions[0])

    before = develop(space, lambda _: (systems, branch), band, protocol)
    after = develop(space, adapt, band, protocol)
    same = after.is_target
    change = Change(
        measure(branch.fusions[0].llr(before.evidence), same).cllr,
        measure(cross_validate(after, fit), same).cllr,
        int(same.sum()),
        int((~same).sum()),
    )
    fusions = tuple(train_fusion(after, f.systems, "logistic", f) for f in branch.fusions)
    return replace(adapt(None)[1], fusions=fusions), change
