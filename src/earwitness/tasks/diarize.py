"""Who spoke when?"""

import logging
from collections.abc import Sequence

from earwitness.audio.excerpt import with_voices
from earwitness.audio.source import Audio, as_audio
from earwitness.base.errors import AudioError
from earwitness.base.progress import track
from earwitness.base.types import PathLike
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.parallel.workers import start_workers
from earwitness.store.database import nobody
from earwitness.store.store import Store
from earwitness.voices.diarization import Diarization

_log = logging.getLogger(__name__)


def diarize(
    audio: Audio,
    *,
    voices: int | None = None,
    store: Store | PathLike | None = None,
    model: AnyModel = None,
    neural: Networks = None,
) -> Diarization:
    """Find the voices in a recording, and the turns of each.

    Args:
        voices: How many people it holds, if that is known.
        store: A speaker store or its file, whose people get their names in place of numbers.
        model: An engine, a model or its file; the bundled model if None.
        neural: "none" uses neither CAM++ nor the segmentation network; see `Engine`.
    """
    if store is not None and not isinstance(store, Store):
        store = Store(store, model=model, neural=neural)
    engine = Engine.of(model, neural)
    return diarize_all([with_voices(audio, voices)], model=engine, store=store)[0]


def diarize_all(
    recordings: Sequence[Audio], *, model: AnyModel = None, store: Store | None = None
) -> list[Diarization]:
    """`diarize` side by side. Among several, one that cannot be read is logged and set aside."""
    engine = Engine.of(model)
    if store is not None and not store.speakers():  # said before the work, and not after it
        raise nobody(store.path)

    def find(audio: Audio) -> Diarization:
        audio = as_audio(audio)  # a pipe can be read only once
        found = engine.diarize(audio)
        return found if store is None else store.name_voices(audio, found)

    if len(recordings) == 1:
        return [find(recordings[0])]

    def attempt(audio: Audio) -> Diarization | AudioError:
        try:
            return find(audio)
        except AudioError as error:
            return error

    with start_workers(engine.jobs) as workers:
        results = list(track(workers.map(attempt, recordings), "Finding voices", len(recordings)))
    failures = [each for each in results if isinstance(each, AudioError)]
    if failures and len(failures) == len(results):
        raise failures[0]
    for error in failures:
        _log.warning("set aside %s", error)
    return [each for each in results if isinstance(each, Diarization)]
