"""Training the systems, scorers and fusions of one band."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from earwitness.base.errors import CorpusError
from earwitness.base.stored import digest, remembered
from earwitness.features.analysis import Analysis
from earwitness.features.bands import Band
from earwitness.fusion.evidence import Development
from earwitness.fusion.fusion import train_fusion
from earwitness.model.backend import Branch
from earwitness.model.extractor import Systems, networks_among, summarise
from earwitness.parallel.dataset import Dataset
from earwitness.parallel.workspace import Workspace
from earwitness.systems.by_sex import split_as
from earwitness.systems.system import System, SystemSettings
from earwitness.training.development import develop
from earwitness.training.familiar import discount_heard
from earwitness.training.folds import Folds
from earwitness.training.protocol import TOO_EASY, make_folds, make_protocol
from earwitness.training.settings import Settings
from earwitness.training.takes import Take, copied_takes, cut_takes, long_takes

_log = logging.getLogger(__name__)


def plan_folds(
    space: Workspace, band: Band, originals: list[Take], settings: Settings, name: str
) -> Folds:
    """The folds, which are settled before anything is copied or learnt."""
    usable = with_speech(space, {}, band, originals)
    spare = background_takes(usable, [], settings) if settings.has_shared_parts else []
    return make_folds(usable, name, settings.folds, spare)


def train_branch(
    space: Workspace,
    band: Band,
    originals: list[Take],
    folds: Folds,
    settings: Settings,
    name: str,
) -> tuple[Systems, Branch, Development]:
    """The systems, their branch, and the out-of-fold trials that its fusions learnt from.

    The model learns from everybody. Each fold has systems and scorers of its own, which never hear
    its speakers. To save time, folds share the parts that can learn from the reserve alone.
    """
    copies = copied_takes(originals, settings.augmentation, folds.of)
    background, recipes = background_takes(originals, copies, settings), settings.recipes(band)
    recognisers = settings.recognisers().values()
    data, systems = space.dataset(background).sharing(recognisers), dict[str, System[Any]]()
    for system, recipe in recipes.items():
        _log.info("Training %s on the %s band", system, band)
        systems[system] = recipe if isinstance(recipe, System) else data.trained(recipe)
    learners = {k: r for k, r in recipes.items() if isinstance(r, SystemSettings)}
    reserve = space.dataset(folds.reserved(background))
    shared = {k: reserve.trained(r) for k, r in learners.items() if reserve and r.impersonal}
    personal = {k: split_as(r, systems[k]) for k, r in learners.items() if k not in shared}
    slow = {key: each for key, each in systems.items() if each.slow}
    quick = {key: each for key, each in systems.items() if not each.slow}
    quick |= {f"{key} of the folds": each for key, each in shared.items()}  # on the same features

    _log.info("Summarising %d recordings and %d copies", len(originals), len(copies))
    kept, cuts = {take.key: take for take in background}, cut_takes(originals)
    # Cuts join the other copies in teaching the scorers. Without augmentation they only test.
    takes = [kept.get(take.key, take) for take in originals + copies + (cuts if copies else [])]
    takes = with_speech(space, quick, band, takes)
    tested = long_takes(originals, settings.augmentation) + ([] if copies else cuts)
    candidates = takes + with_speech(space, quick if copies else {}, band, tested)
    protocol = make_protocol(
        [t for t in candidates if t.copy <= 1 and t.speed == 1],
        name,
        folds,
        settings.tests_each,
    )
    if protocol.easy:
        _log.warning(TOO_EASY, name)
    if slow:
        _log.info("Summarising %d recordings with %s", len(protocol.takes), ", ".join(slow))
        with_speech(space, slow, band, protocol.takes)

    def fit(own: Systems, fold: int | None) -> Branch:
        every, few = (by_speaker(space, folds.outside(fold, t)) for t in (takes, protocol.takes))
        return Branch({key: each.fit(few if each.slow else every) for key, each in own.items()})

    def build(fold: int) -> tuple[Systems, Branch]:
        part = space.dataset(folds.outside(fold, background))
        if personal and not part:
            raise CorpusError(f"{name}: the background corpora need more speakers")
        part = part.sharing(recognisers, reserve or part)
        own = {key: part.trained(recipe) for key, recipe in personal.items()}
        if copies and not reserve:  # simulate each channel once, not once for each system
            with_speech(space, own, band, folds.outside(fold, takes))
        own = systems | shared | own
        return own, fit(own, fold)

    _log.info("Learning to compare, and scoring out-of-fold trials")
    stage = [band, settings, folds.of, [take.key for take in candidates]]
    scorers, trials = remembered(
        space.cache / "trained" / digest(stage),
        lambda: (
            fit(systems, None).scorers,
            develop(space, build, band, protocol, settings.simulated_weight),
        ),
    )
    trials = discount_heard(trials, systems, band, protocol)
    sets = sets_at_hand({key: each for key, each in systems.items() if key in settings.names()})
    fusions = tuple(train_fusion(trials, each, settings.method) for each in sets)
    return systems, Branch(scorers, fusions), trials


def sets_at_hand(systems: Systems) -> Iterator[tuple[str, ...]]:
    """The systems, then all that remains of them as more and more networks are missing."""
    networks = networks_among(systems)
    for count in range(min(len(networks) + 1, len(systems))):
        for missing in combinations(networks, count):
            yield tuple(name for name in systems if name not in missing)


def background_takes(originals: list[Take], copies: list[Take], settings: Settings) -> list[Take]:
    """What the systems learn to summarise from: the originals and one channel copy of each."""
    takes = originals + [replace(t, keep=True) for t in copies if t.copy == 1 and t.speed == 1]
    return [take for take in takes if take.corpus < (settings.background_corpora or math.inf)]


def with_speech(
    space: Workspace, systems: Systems, band: Band, takes: Sequence[Take]
) -> list[Take]:
    """Have these systems summarise each take, and return the takes with enough speech."""

    def has_speech(analysis: Analysis) -> bool:
        enough = analysis.quality.seconds >= analysis.front_end.least_speech
        if enough:
            summarise(systems, band, analysis)
        return enough

    kept = space.dataset(takes).map(has_speech, "Summarising recordings")
    return [take for take, enough in zip(takes, kept, strict=True) if enough]


def by_speaker(space: Workspace, takes: Iterable[Take]) -> Dataset[Analysis]:
    """The takes as `System.fit` expects them: each speaker's together, in a random order."""
    return space.dataset(sorted(takes, key=lambda take: (take.recording.speaker, take.sound)))
