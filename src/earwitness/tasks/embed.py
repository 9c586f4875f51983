"""A speaker network's vector for each recording."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from earwitness.audio.source import Audio, Signal, Source, as_audio
from earwitness.audio.suffixes import AUDIO_SUFFIXES
from earwitness.base.errors import AudioError, CorpusError, ModelError
from earwitness.base.progress import track
from earwitness.base.types import Floats, PathLike
from earwitness.corpus.embeddings import Embeddings
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus, Recording
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.features.bands import Band
from earwitness.model.listener import Listener
from earwitness.parallel.workspace import open_workspace
from earwitness.systems.default.network import EmbeddingSystem
from earwitness.systems.scorers.cosine import unit

_log = logging.getLogger(__name__)


def embed(
    corpus: Corpus | PathLike | Mapping[str, Audio],
    *,
    telephone: bool = False,
    model: AnyModel = None,
    neural: Networks = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Embeddings:
    """A unit vector for each recording of a corpus, of one audio file, or of a mapping from ids.

    They come from the outside network if one is in use, or else from the model's own, and no back
    end has touched them. All of a recording counts as one person, unless `excerpt` chose a talker.
    With `telephone`, wideband audio is heard in the telephone band too. An unusable recording is
    named in the log and left out.
    """
    if isinstance(corpus, Mapping):
        audio = {id: as_audio(each) for id, each in corpus.items()}
    else:
        audio = {each.id: each.source for each in corpus_or_file(corpus).recordings}
    engine = Engine.of(model, neural)
    name = _network(engine)
    extractor = engine.extractor.only([name])
    if telephone:
        extractor = replace(extractor, systems={"telephone": extractor.systems["telephone"]})
    listener, vectors, bands = replace(engine.listener, extractor=extractor), {}, set()
    with open_workspace(engine.jobs if jobs is None else jobs, scheduler) as space:
        results = space.workers.map(partial(_vector, listener, name), audio.values())
        for result, id in zip(track(results, "Analysing", len(audio)), audio, strict=True):
            if not isinstance(result, AudioError):
                vectors[id] = result[0]
                bands.add(result[1])
            elif len(audio) == 1:
                raise result
            else:
                _log.warning("set aside %s", result)
    if not vectors:
        raise CorpusError("none of the recordings could be used")
    if len(bands) > 1:
        _log.warning("Wideband and telephone recordings are mixed; they compare best in one band")
    network = engine.network_names.get(name, name)
    return Embeddings(tuple(vectors), np.stack(list(vectors.values())), network)


def corpus_or_file(given: Corpus | PathLike) -> Corpus:
    """The corpus, which may be one audio file under its stem."""
    if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() in AUDIO_SUFFIXES:
        return Corpus(Path(given).name, (Recording(Path(given).stem, Source(given)),))
    return given if isinstance(given, Corpus) else read_corpus(given)


def _network(engine: Engine) -> str:
    """The name of the system whose vectors are wanted."""
    systems = engine.extractor.systems["telephone"].items()
    names = [*engine.networks, *(name for name, s in systems if isinstance(s, EmbeddingSystem))]
    if not names:
        raise ModelError(
            "the model has no speaker network in use, so it makes no embeddings; "
            "the bundled model has one",
            option="model",
        )
    return names[0]


def _vector(
    listener: Listener, name: str, audio: Source | Signal
) -> tuple[Floats, Band] | AudioError:
    try:
        if audio.talker is None:
            summary = listener.extractor.summarise(audio, widest_only=True)
        else:
            summary = listener.hear(audio, widest_only=True)[0].summary
    except AudioError as error:
        return error
    return unit(summary.parts[summary.band][name].total), summary.band
