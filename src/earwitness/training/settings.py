"""What to train: the presets, and the choices that users make within them."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from typing import Any, Literal

from earwitness.base.errors import CorpusError, EarwitnessError, ModelError
from earwitness.base.stored import Stored
from earwitness.base.types import PathLike
from earwitness.features.analysis import Analysis, FrontEnd
from earwitness.features.bands import Band
from earwitness.features.network import Network, open_network
from earwitness.fusion.fusion import Method
from earwitness.hub.catalogue import DEFAULT, NONE
from earwitness.hub.notices import going_without
from earwitness.parallel.dataset import Dataset, Recipe
from earwitness.systems.by_sex import EachSex
from earwitness.systems.catalogue import (
    DEFAULT_SYSTEMS,
    as_published,
    default_systems,
    paper_systems,
    prosody_variants,
    published_systems,
)
from earwitness.systems.default.network import NetworkSystem
from earwitness.systems.system import System, SystemSettings
from earwitness.training.takes import Augmentation
from earwitness.units.alisp import AlispSettings
from earwitness.units.mlp_phones import MlpPhoneSettings
from earwitness.units.phones import PhoneSettings
from earwitness.units.segmentation import Segmenter
from earwitness.units.syllables import SyllableSettings
from earwitness.voices.front_end import FRONT_END, PAPER_FRONT_END

type Preset = Literal["default", "paper"]

_log = logging.getLogger(__name__)
_UNITS = ("alisp", "phones")
_NETWORK = "neural"  # what the system of the user's network is called


class Settings(Stored):
    """Start from `Settings.of`, and change fields with `dataclasses.replace`.

    Attributes:
        systems: Names of the systems to train and fuse; None for the preset's own.
        custom: Settings that replace those of a named system, or define a new one. A `System`
            needs no training, and stands for itself.
        published: Whether the papers' systems are just as published, without the session
            compensation and score normalisation that Earwitness adds.
        variants: Whether to score, but not fuse, the other forms that the papers' tables show.
        units: Recognisers to train for `segment`, even if no system needs them.
        syllables: How the paper's prosody system finds syllables.
        bands: Those to model, where the corpus has them.
        folds: Groups of speakers that are held out in turn, to make calibration trials.
        tests_each: Most test recordings of one speaker in those trials.
        simulated_weight: What a trial through a simulated channel counts for in calibration.
            Raise it towards 1 for a model that will meet channels unlike its corpus's.
        background_corpora: How many corpora, from the first, the background models and
            recognisers learn from; None for all.
        front_end: How the model will hear.
    """

    preset: Preset = "default"
    systems: tuple[str, ...] | None = None
    custom: dict[str, SystemSettings | System[Any]] = field(default_factory=dict)
    published: bool = False
    variants: bool = False
    units: tuple[str, ...] = ()
    alisp: AlispSettings = AlispSettings()
    phones: PhoneSettings = PhoneSettings()
    syllables: SyllableSettings = SyllableSettings(MlpPhoneSettings())
    augmentation: Augmentation = Augmentation(channels=1, speeds=(0.9, 1.1))
    method: Method = "logistic"
    bands: tuple[Band, ...] = ("telephone", "full")
    folds: int = 4
    tests_each: int = 14
    simulated_weight: float = 0.05
    background_corpora: int | None = None
    front_end: FrontEnd = FRONT_END

    @staticmethod
    def of(
        preset: Preset = "default",
        *,
        systems: Iterable[str] | None = None,
        units: Iterable[str] = (),
        lexicon: PathLike | None = None,
    ) -> Settings:
        """A preset, perhaps with other systems, or with a pronunciation lexicon of the user's."""
        phones = PhoneSettings() if lexicon is None else PhoneSettings.with_lexicon(lexicon)
        settings = Settings(
            preset,
            None if systems is None else tuple(dict.fromkeys(systems)),
            units=tuple(units),
            phones=phones,
            syllables=SyllableSettings(MlpPhoneSettings(phones)),
        )
        if preset == "default":
            return settings
        return replace(
            settings,
            augmentation=Augmentation(),
            method="svm",
            bands=("telephone",),
            front_end=PAPER_FRONT_END,
        )

    def __post_init__(self) -> None:
        _check("preset", [self.preset], ("default", "paper"))
        _check("kind of unit", self.units, _UNITS)
        _check("system", self.systems or (), [*self._known("telephone"), _NETWORK])
        if self.systems == () or self.folds < 2:
            raise EarwitnessError("training needs at least one system and two folds")
        if not 0 < self.simulated_weight <= 1:
            raise EarwitnessError("the weight of simulated trials must be above 0 and at most 1")

    def using(self, network: PathLike | None) -> Settings:
        """These settings with the system of a network added: a file, a known name or "none".

        None means CAM++: always if `systems` lists `neural`, and if it can be had for the default
        preset's own systems. A `neural` system in `custom` stands in its place.
        """
        if network is not None and network != NONE:
            return self._with(open_network(network))
        if _NETWORK in self.custom:
            return self
        if _NETWORK in self.names():
            if network == NONE:
                raise EarwitnessError("the neural system needs a network", option="neural")
            try:
                return self._with(open_network(DEFAULT))
            except ModelError as error:
                raise ModelError(str(error), code=error.code, option="neural") from error
        if network is None and self.preset == "default" and self.systems is None:
            try:
                return self._with(open_network(DEFAULT, asked=False))
            except ModelError as error:
                going_without(str(error))
        return self

    def _with(self, network: Network) -> Settings:
        systems = tuple(dict.fromkeys([*self.names(), _NETWORK]))
        custom = self.custom | {_NETWORK: NetworkSystem.of(network)}
        return replace(self, systems=systems, custom=custom)

    def recipes(self, band: Band) -> dict[str, SystemSettings | System[Any]]:
        """The settings of each system to train."""
        known = self._known(band)
        return {**self._variants(), **{name: known[name] for name in self.names()}}

    @property
    def has_shared_parts(self) -> bool:
        """Whether folds would save time by sharing something, for which speakers are reserved."""
        learners = (r for r in self.recipes("telephone").values() if isinstance(r, SystemSettings))
        return bool(self.recognisers()) or any(each.impersonal for each in learners)

    def segmenters(self) -> dict[str, Recipe[Analysis, Segmenter]]:
        """The recognisers that the model keeps: those asked for, and those its systems use."""
        return self.recognisers(self.units)

    def recognisers(self, asked: Iterable[str] = ()) -> dict[str, Recipe[Analysis, Segmenter]]:
        """Those that the systems use, and any others `asked` for."""
        kinds = {name.partition(".")[0] for name in self.names()} | set(asked)
        recipes: dict[str, Recipe[Analysis, Segmenter]] = {}
        if kinds & {"alisp", "segmental"}:
            recipes["alisp"] = EachSex(self.alisp)
        if kinds & {"phone", "phones"}:
            recipes["phones"] = self.phones
        on_its_phones = "phone" in kinds and self.syllables.phones and not self.published
        if on_its_phones or (self.preset == "paper" and "prosody" in kinds):
            recipes["syllables"] = self.syllables
        return recipes

    def fitted_to(self, teachers: Iterable[Dataset[Analysis]]) -> Settings:
        """These settings without whatever needs transcripts, if any of the teachers has too few."""
        needed = {"phones", "syllables"} & self.segmenters().keys()
        if not needed or all(map(self.phones.can_train, teachers)):
            return self
        systems = tuple(name for name in self.names() if not name.startswith("phone."))
        reason = "the corpus has too few transcripts or phone labels in the lexicon's language"
        if not systems:
            raise CorpusError(f"the phone systems cannot be trained: {reason}")
        _log.warning("The phone systems are left out, and syllables are cut by energy: %s", reason)
        units = tuple(kind for kind in self.units if kind != "phones")
        return replace(self, systems=systems, units=units, syllables=SyllableSettings())

    def names(self) -> tuple[str, ...]:
        """The systems that are fused."""
        if self.systems is not None:
            return self.systems
        own = DEFAULT_SYSTEMS if self.preset == "default" else self._presets("telephone")["paper"]
        return tuple(dict.fromkeys([*own, *self.custom]))

    def _known(self, band: Band) -> Mapping[str, SystemSettings | System[Any]]:
        """Where both presets have a name, as with `gmm`, it means this preset's system."""
        presets = self._presets(band)
        return {**presets["default"], **presets["paper"], **presets[self.preset], **self.custom}

    def _presets(self, band: Band) -> dict[Preset, Mapping[str, SystemSettings | System[Any]]]:
        papers = published_systems if self.published else paper_systems
        return {
            "default": default_systems(band),
            "paper": papers(self.alisp, self.phones, self.syllables),
        }

    def _variants(self) -> dict[str, SystemSettings]:
        if not self.variants:
            return {}
        published = published_systems(self.alisp, self.phones, self.syllables)
        names = [name for name in self.names() if name in published]
        rows = prosody_variants(self.syllables) if "prosody" in names else {}
        return rows | {as_published(name): published[name] for name in names}


def _check(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise EarwitnessError(f"there is no {kind} {name!r}; choose from {', '.join(known)}")
