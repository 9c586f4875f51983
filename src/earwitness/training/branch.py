"""Training the systems, scorers and fusions of one band."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from earwitness.base.stored import digest, remembered
from earwitness.features.analysis import Analysis
from earwitness.features.bands import Band
from earwitness.features.quality import QUALITY
from earwitness.fusion.evidence import Development
from earwitness.fusion.fusion import train_fusion
from earwitness.model.branch import Branch
from earwitness.model.voiceprint import LEAST_SPEECH, summarise
from earwitness.parallel.dataset import Dataset
from earwitness.parallel.workspace import Workspace
from earwitness.systems.default.network import NeuralSystem
from earwitness.systems.system import System
from earwitness.training.development import Chosen, develop
from earwitness.training.protocol import TOO_EASY, make_protocol
from earwitness.training.settings import Settings
from earwitness.training.takes import Take, copied_takes, cut_takes, long_takes

_log = logging.getLogger(__name__)
_MANY_SPEAKERS = 50  # from which one of them leaves no mark on an impersonal system


def train_branch(
    space: Workspace,
    band: Band,
    originals: list[Take],
    settings: Settings,
    network: NeuralSystem | None,
    name: str,
) -> tuple[Branch, Development]:
    """A branch, and the out-of-fold trials that its fusions learnt from."""
    copies, recipes = copied_takes(originals, settings.augmentation), settings.recipes(band)
    background = background_takes(originals, copies, settings)
    data, systems = space.dataset(background), dict[str, System[Any]]()
    for system, recipe in recipes.items():
        _log.info("Training %s on the %s band", system, band)
        systems[system] = data.trained(recipe)

    _log.info("Summarising %d recordings and %d copies", len(originals), len(copies))
    kept, cuts = {take.key: take for take in background}, cut_takes(originals)
    # Cuts join the other copies in teaching the scorers. Without augmentation they only test.
    takes = [kept.get(take.key, take) for take in originals + copies + (cuts if copies else [])]
    takes = with_speech(space, systems, band, takes)
    tested = long_takes(originals, settings.augmentation) + ([] if copies else cuts)
    candidates = takes + with_speech(space, systems if copies else {}, band, tested)
    protocol = make_protocol(
        [t for t in candidates if t.copy <= 1 and t.speed == 1],
        name,
        settings.folds,
        settings.tests_each,
    )
    if protocol.easy:
        _log.warning(TOO_EASY, name)
    if network is not None:
        _log.info("Embedding %d recordings with the network", len(protocol.takes))
        systems["neural"] = network
        with_speech(space, {"neural": network}, band, protocol.takes)

    many = len(protocol.folds) >= _MANY_SPEAKERS
    personal = {key: recipe for key, recipe in recipes.items() if not (many and recipe.impersonal)}

    def build(chosen: Chosen) -> Branch:
        part = data.subset([take for take in background if chosen(take)] or background)
        own = systems | {key: part.trained(recipe) for key, recipe in personal.items()}
        learnt = [take for take in takes if chosen(take)]
        if copies and not many:  # simulate each channel once, not once for each system
            with_speech(space, {key: own[key] for key in personal}, band, learnt)
        every, few = by_speaker(space, learnt), by_speaker(space, filter(chosen, protocol.takes))
        return Branch(
            own, {key: each.fit(few if each.slow else every) for key, each in own.items()}
        )

    _log.info("Learning to compare, and scoring out-of-fold trials")
    stage = [band, settings, network, [take.key for take in candidates]]
    scorers, trials = remembered(
        space.cache / "trained" / digest(stage),
        lambda: (
            build(lambda _: True).scorers,
            develop(build, band, protocol, space.workers, settings.simulated_weight),
        ),
    )
    if network is not None:  # where the network lies on this machine is no part of the model
        systems["neural"] = replace(network, network=Path(network.network).name)
    fused = tuple(each for each in systems if each in (*settings.names(), "neural"))
    plain = tuple(each for each in fused if each != "neural")
    fusions = (
        train_fusion(trials, each, settings.method)
        for each in dict.fromkeys([fused, plain])
        if each
    )
    return Branch(systems, scorers, tuple(fusions)), trials


def background_takes(originals: list[Take], copies: list[Take], settings: Settings) -> list[Take]:
    """What the systems learn to summarise from: the originals and one channel copy of each."""
    takes = originals + [replace(t, keep=True) for t in copies if t.copy == 1 and t.speed == 1]
    return [take for take in takes if take.corpus < (settings.background_corpora or math.inf)]


def with_speech(
    space: Workspace, systems: Mapping[str, System[Any]], band: Band, takes: Sequence[Take]
) -> list[Take]:
    """Have these systems summarise each take, and return the takes with enough speech."""

    def has_speech(analysis: Analysis) -> bool:
        enough = analysis[QUALITY].seconds >= LEAST_SPEECH
        if enough:
            summarise(systems, band, analysis)
        return enough

    kept = space.dataset(takes).map(has_speech, "Summarising recordings")
    return [take for take, enough in zip(takes, kept, strict=True) if enough]


def by_speaker(space: Workspace, takes: Iterable[Take]) -> Dataset[Analysis]:
    """The takes as `System.fit` expects them: each speaker's together, in a random order."""
    return space.dataset(sorted(takes, key=lambda take: (take.recording.speaker, take.sound)))
