"""Training a model: decode, learn to summarise, learn to compare, then calibrate out of fold."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from earwitness.base.errors import CorpusError
from earwitness.base.types import PathLike
from earwitness.corpus.conditions import Pairing
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus
from earwitness.features.bands import RATES, Band
from earwitness.fusion.evidence import Development
from earwitness.model.backend import Backend
from earwitness.model.extractor import Extractor
from earwitness.model.model import Model
from earwitness.parallel.workspace import Workspace, open_workspace
from earwitness.training.branch import background_takes, plan_folds, train_branch
from earwitness.training.pieces import Piece, decode_corpora
from earwitness.training.protocol import make_protocol
from earwitness.training.settings import Settings
from earwitness.training.takes import copied_takes, original_takes

type Corpora = Corpus | PathLike | Iterable[Corpus | PathLike]
type Sizes = tuple[dict[str, Any], ...]

_LEAST_FULL_BAND = 0.3  # share of the audio that must have the full band for it to be modelled


@dataclass(frozen=True)
class Trained:
    """A model, and the out-of-fold trials of each band from which its fusions were learnt."""

    model: Model
    development: dict[Band, Development]


def train(
    corpora: Corpora,
    settings: Settings | None = None,
    *,
    neural: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
) -> Model:
    """Train and calibrate a model on one or more corpora with speaker labels.

    Args:
        settings: What to train; the default preset if None.
        neural: An ONNX file or a known network's name, for the `neural` system, or "none". The
            default preset takes CAM++ if it can be had, unless the settings list their systems.
        jobs: Cores to use; all if None.
        scheduler: Address of a Dask scheduler whose workers do the work instead.
        cache: A folder that keeps audio, features and finished stages for later runs.
    """
    with open_workspace(jobs, scheduler, cache) as space:
        return train_in(space, read_corpora(corpora), (settings or Settings()).using(neural)).model


def read_corpora(corpora: Corpora) -> list[Corpus]:
    given = [corpora] if isinstance(corpora, Corpus | str | os.PathLike) else list(corpora)
    if not given:
        raise CorpusError("no corpus was given")
    return [each if isinstance(each, Corpus) else read_corpus(each) for each in given]


def train_in(space: Workspace, corpora: Sequence[Corpus], settings: Settings) -> Trained:
    """`train`, in a workspace that the caller holds."""
    name = ", ".join(corpus.name for corpus in corpora)
    pieces = decode_corpora(space, corpora, settings.front_end)
    telephone = original_takes(pieces, RATES["telephone"])
    make_protocol(telephone, name)  # a corpus that is too small fails early
    folds = plan_folds(space, "telephone", telephone, settings, name)
    heard = background_takes(telephone, [], settings)
    reserve = folds.reserved(heard)
    teachers = [reserve] if reserve else [folds.outside(fold, heard) for fold in folds.numbers]
    teachers = teachers if settings.recognisers().keys() - {"alisp"} else [telephone]
    settings = settings.fitted_to([space.dataset(takes) for takes in teachers])

    systems, branches, development = {}, {}, {}
    for band in bands_of(pieces, settings.bands, Pairing()):
        takes = original_takes(pieces, RATES[band])
        own = folds if band == "telephone" else plan_folds(space, band, takes, settings, name)
        systems[band], branches[band], development[band] = train_branch(
            space, band, takes, own, settings, name
        )
    copies = copied_takes(telephone, settings.augmentation, folds.of)
    data = space.dataset(background_takes(telephone, copies, settings))
    segmenters = {kind: data.trained(recipe) for kind, recipe in settings.segmenters().items()}
    described = describe(corpora, pieces)
    card = make_card(settings, described, dict.fromkeys(branches, described))
    model = Model(Extractor(settings.front_end, systems), Backend(branches), segmenters, card)
    return Trained(model, development)


def bands_of(pieces: Sequence[Piece], wanted: Iterable[Band], pairing: Pairing) -> list[Band]:
    """The telephone band, and the full band if it is wanted and enough of the audio has it."""
    full = original_takes(pieces, RATES["full"]) if "full" in wanted else []
    if sum(t.duration for t in full) < _LEAST_FULL_BAND * sum(p.duration for p in pieces):
        return ["telephone"]
    try:
        make_protocol(full, "", pairing=pairing)
    except CorpusError:
        return ["telephone"]
    return ["telephone", "full"]


def make_card(settings: Settings, trained: Sizes, calibrated: dict[Band, Sizes]) -> dict[str, Any]:
    return {
        "earwitness": version("earwitness"),
        "preset": settings.preset,
        "trained_on": trained,
        "calibrated_on": calibrated,
    }


def describe(corpora: Sequence[Corpus], pieces: Sequence[Piece]) -> Sizes:
    """What a model's card says of each corpus. It names no speaker and no file."""
    rows = []
    for index, corpus in enumerate(corpora):
        own = [piece for piece in pieces if piece.corpus == index]
        rows.append(
            {
                "name": corpus.name,
                "speakers": len({piece.recording.speaker for piece in own}),
                "recordings": len({piece.recording.id for piece in own}),
                "hours": round(sum(piece.duration for piece in own) / 3600, 2),
            }
        )
    return tuple(rows)
