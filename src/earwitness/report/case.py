"""The page that explains one verdict."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from earwitness.audio.source import Signal, Source
from earwitness.base.types import PathLike
from earwitness.evaluation.plots import tippett_plot
from earwitness.features.analysis import FrontEnd
from earwitness.features.quality import Quality
from earwitness.model.model import Model
from earwitness.report.delivery import DELIVERY, Delivery
from earwitness.report.page import write_page
from earwitness.verdict import Verdict
from earwitness.wording import (
    GUARDED,
    describe_networks,
    describe_system,
    ratio_against,
    ratio_text,
)


@dataclass(frozen=True)
class _Side:
    name: str
    sha256: str
    quality: Quality
    delivery: Delivery


def write_case_report(
    verdict: Verdict, sides: Sequence[Source | Signal], model: Model, path: PathLike
) -> None:
    """Write one self-contained page on a comparison of two recordings."""
    validation, bounds = verdict.fusion.validation, verdict.fusion.bounds
    targets, nontargets = (np.clip(q, *bounds) for q in (validation.targets, validation.nontargets))
    shares = sorted(verdict.contributions.items(), key=lambda item: -abs(item[1]))
    rows = [(describe_system(name), verdict.systems[name], share) for name, share in shares]
    rest = verdict.llr - sum(verdict.contributions.values())
    front_end = model.extractor.front_end
    write_page(
        path,
        "case.html",
        verdict=verdict,
        caution=GUARDED if verdict.guarded else "",
        sides=[_describe(front_end, *pair) for pair in zip(sides, verdict.quality, strict=True)],
        contributions=[*rows, ("conditions, bounds and overlap between the above", None, rest)],
        widest=max(abs(rest), *map(abs, verdict.contributions.values()), math.log(10)),
        tippett=tippett_plot(targets, nontargets, case=verdict.llr),
        targets_below=float(np.mean(targets <= verdict.llr)),
        nontargets_above=float(np.mean(nontargets >= verdict.llr)),
        networks=describe_networks(verdict.networks),
        card=model.card,
        fingerprint=model.key,
        ratio=ratio_text,
        headline=ratio_against(verdict.llr, verdict.threshold),
    )


def _describe(front_end: FrontEnd, audio: Source | Signal, quality: Quality) -> _Side:
    deliveries = [
        front_end.analyse(each, "telephone")[DELIVERY] for each in front_end.pieces(audio)
    ]
    if isinstance(audio, Signal):
        name, digest = audio.name, hashlib.sha256(audio.samples.tobytes())
    else:
        # The page is handed on, so it names the file and not the folders above it.
        name = audio.path.name + str(audio).removeprefix(str(audio.path))
        with audio.open() as file:
            digest = hashlib.file_digest(file, "sha256")
    return _Side(name, digest.hexdigest(), quality, reduce(add, deliveries))
