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
from earwitness.systems.papers.compensated import Comparison, Compensated
from earwitness.systems.papers.duration import DurationSettings
from earwitness.systems.papers.idiolect import IdiolectSettings
from earwitness.systems.papers.kockmann import (
    BEST_PROSODY,
    PAPER_PROSODY,
    TABLE_1,
    TABLE_2,
    KockmannSettings,
)
from earwitness.systems.papers.language_model import LanguageModelSettings
from earwitness.systems.papers.segmental import SegmentalSettings
from earwitness.systems.streams import Background
from earwitness.systems.system import System, SystemSettings
from earwitness.units.alisp import AlispSettings
from earwitness.units.phones import PhoneSettings
from earwitness.units.segmentation import Segmenter
from earwitness.units.syllables import SyllablePhones, SyllableSettings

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
    """Every system of both papers, with Earwitness's additions to all but the baseline GMM."""
    units = UnitsBySex(alisp)
    better = phones if syllables.phones is None else SyllablePhones(syllables)
    high_level = _high_level(units, better)
    return {
        "gmm": BySex(GmmSettings()),
        "segmental": BySex(Compensated(SegmentalSettings(units), Comparison(tolerance=0.003))),
        **{name: BySex(Compensated(each)) for name, each in high_level.items()},
        "prosody": _compensated_prosody(replace(BEST_PROSODY, syllables=syllables)),
    }


def published_systems(
    alisp: AlispSettings, phones: PhoneSettings, syllables: SyllableSettings
) -> dict[str, SystemSettings]:
    """The same systems by the same names, just as the papers describe them."""
    units = UnitsBySex(alisp)
    return {
        "gmm": BySex(GmmSettings()),
        "segmental": BySex(SegmentalSettings(units)),
        **{name: BySex(each) for name, each in _high_level(units, phones).items()},
        "prosody": replace(PAPER_PROSODY, syllables=syllables),
    }


def prosody_variants(syllables: SyllableSettings) -> dict[str, SystemSettings]:
    """The system of each row of Kockmann's tables, with the additions and as published."""
    rows = [replace(each, syllables=syllables) for each, _ in (TABLE_1 | TABLE_2).values()]
    return {
        **{each.name: _compensated_prosody(each) for each in rows},
        **{as_published(each.name): each for each in rows},
    }


def as_published(name: str) -> str:
    """What a system's published form is called, where it is scored beside the other."""
    return (
        name if name == "gmm" else f"published.{PAPER_PROSODY.name if name == 'prosody' else name}"
    )


def _high_level(
    alisp: Recipe[Analysis, Segmenter], phones: Recipe[Analysis, Segmenter]
) -> dict[str, SystemSettings]:
    kinds = {"alisp": alisp, "phone": phones}
    return {
        f"{kind}.{name}": make(units)
        for kind, units in kinds.items()
        for name, make in UNIT_SYSTEMS.items()
    }


def _compensated_prosody(settings: KockmannSettings) -> Compensated:
    """Damping stands for the paper's eigenchannels, so a row without those has none."""
    return Compensated(settings, Comparison() if settings.eigenchannels else Comparison(0))
