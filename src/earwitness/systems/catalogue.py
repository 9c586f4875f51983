"""Every system by name, and which of them each preset trains."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from earwitness.features.analysis import Analysis
from earwitness.features.bands import Band
from earwitness.features.spectrum import Filterbank, Framing
from earwitness.parallel.dataset import Recipe
from earwitness.stats.em import MixtureSettings
from earwitness.systems.by_sex import BySex, UnitsBySex
from earwitness.systems.default.aligned import Alignment
from earwitness.systems.default.embedder import Embedder
from earwitness.systems.default.ivector import IvectorSettings
from earwitness.systems.default.prosody import ProsodySettings
from earwitness.systems.default.supervector import SupervectorSettings
from earwitness.systems.default.trajectories import MaskedFilterbank, Trajectories
from earwitness.systems.gmm import GmmSettings
from earwitness.systems.papers.duration import DurationSettings
from earwitness.systems.papers.idiolect import IdiolectSettings
from earwitness.systems.papers.kockmann import PAPER_PROSODY
from earwitness.systems.papers.language_model import LanguageModelSettings
from earwitness.systems.papers.segmental import SegmentalSettings
from earwitness.systems.streams import Background
from earwitness.systems.system import System, SystemSettings
from earwitness.units.alisp import AlispSettings
from earwitness.units.phones import PhoneSettings
from earwitness.units.segmentation import Segmenter
from earwitness.units.syllables import SyllableSettings

UNIT_SYSTEMS: dict[str, Callable[[Recipe[Analysis, Segmenter]], SystemSettings]] = {
    "duration": partial(DurationSettings, states=False),
    "state-duration": partial(DurationSettings, states=True),
    **{f"idiolect{order}": partial(IdiolectSettings, order=order) for order in (1, 2, 3)},
    **{f"lm{order}": partial(LanguageModelSettings, order=order) for order in (1, 2, 3)},
}

_MEL: dict[Band, Filterbank] = {
    "telephone": Filterbank(Framing(0.025), 32, 100.0, 3800.0),
    "full": Filterbank(Framing(0.025), 44, 60.0, 7600.0),
}


DEFAULT_SYSTEMS = ("embedder", "gmm", "prosody")
"""Those of `default_systems` that earn their time and bytes. The others are trained on request."""


def default_systems(band: Band) -> dict[str, SystemSettings | System[Any]]:
    """The default preset's systems, each in its best form."""
    filters, count = MaskedFilterbank(_MEL[band], 0.15), 30 if band == "full" else 24
    detail = Trajectories(filters, count, ((2, 17, 13), (5, 13, 9)), pitch=True)

    def guided(count: int, slopes: int, size: int, sharpness: float) -> Alignment:
        guide = Trajectories(filters, count, ((2, slopes, 0),), standardise=True)
        return Alignment(Background(guide, MixtureSettings(size, 2), stride=6), detail, sharpness)

    return {
        "embedder": Embedder(),
        "gmm": SupervectorSettings(guided(12, 13, 256, 0.6), broad=int(sum(detail.orders <= 5))),
        "gmm.fine": SupervectorSettings(guided(24, 11, 192, 0.5), eigenchannels=100, cohort=220),
        "ivector": IvectorSettings(guided(12, 13, 128, 0.5)),
        "prosody": ProsodySettings(),
    }


def paper_systems(
    alisp: AlispSettings, phones: PhoneSettings, syllables: SyllableSettings
) -> dict[str, SystemSettings]:
    """Every system of both papers, with the papers' settings."""
    kinds: dict[str, Recipe[Analysis, Segmenter]] = {
        "alisp": UnitsBySex(alisp),
        "phone": phones,
    }
    return {
        "gmm": BySex(GmmSettings()),
        "segmental": BySex(SegmentalSettings(kinds["alisp"])),
        **{
            f"{kind}.{name}": BySex(make(units))
            for kind, units in kinds.items()
            for name, make in UNIT_SYSTEMS.items()
        },
        "prosody": replace(PAPER_PROSODY, syllables=syllables),
    }
