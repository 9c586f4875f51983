"""Who spoke when?"""

import logging
from collections.abc import Sequence

from earwitness.audio.excerpt import with_voices
from earwitness.audio.source import Audio
from earwitness.base.errors import AudioError
from earwitness.base.progress import track
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.parallel.workers import start_workers
from earwitness.voices.diarization import Diarization

_log = logging.getLogger(__name__)


def diarize(
    audio: Audio,
    *,
    voices: int | None = None,
    model: AnyModel = None,
    neural: Networks = None,
) -> Diarization:
    """Find the voices in a recording, and the turns of each.

    Args:
        voices: How many people it holds, if that is known.
        model: An engine, a model or its file; the bundled model if None.
        neural: "none" uses neither CAM++ nor the segmentation network; see `Engine`.
    """
    return Engine.of(model, neural).diarize(with_voices(audio, voices))


def diarize_all(recordings: Sequence[Audio], *, model: AnyModel = None) -> list[Diarization]:
    """`diarize` side by side. Among several, one that cannot be read is logged and set aside."""
    engine = Engine.of(model)
    if len(recordings) == 1:
        return [engine.diarize(recordings[0])]

    def attempt(audio: Audio) -> Diarization | AudioError:
        try:
            return engine.diarize(audio)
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
