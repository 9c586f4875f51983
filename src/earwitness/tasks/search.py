"""Where does this person speak?"""

from earwitness.archive.archive import gather, index_for, read_folder, read_voiceprints
from earwitness.archive.finding import Found, find
from earwitness.archive.index import Index
from earwitness.archive.intake import take_in
from earwitness.audio.source import Audio, Signal, Source, as_audio
from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import REPORT, check_output
from earwitness.base.types import PathLike
from earwitness.corpus.recording import Corpus
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.model.pooled import Pooled
from earwitness.model.voiceprint import Speaker
from earwitness.report.archives import write_search_report
from earwitness.store.store import Store
from earwitness.wording import describe_voices


def search(
    voice: Audio | None,
    folder: Corpus | PathLike,
    *,
    speaker: str | None = None,
    store: Store | PathLike | None = None,
    model: AnyModel = None,
    neural: Networks = None,
    index: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: PathLike | None = None,
) -> Found:
    """Find one person among all the voices of a folder, a manifest or a corpus.

    Args:
        voice: A recording of the person, or None with `speaker`.
        speaker: Their name in `store`, whose model is then the one that is used.
        index: The file that keeps voiceprints between calls; `index_path()` if None.
        report: Where to write an HTML page of the result.
    """
    if (voice is None) == (speaker is None):
        raise EarwitnessError("give either a recording of the person or their enrolled name")
    if speaker is None and store is not None:
        raise EarwitnessError("a store is only for finding an enrolled person", option="speaker")
    check_output(report, REPORT)
    corpus, closed = read_folder(folder)
    audio = None if voice is None else as_audio(voice)
    person: Pooled = ()
    if speaker is None:
        engine = Engine.of(model, neural)
    else:
        people = store if isinstance(store, Store) else Store(store, model=model, neural=neural)
        person = people.pooled(speaker, "telephone"), people.pooled(speaker, "full")
        engine = people.engine
    with index_for(engine, index) as opened:
        if audio is not None:
            person = (_only_voice(audio, engine, opened),)
        found = find(gather(corpus, engine, opened, jobs, scheduler, closed), person)
    if report is not None:
        name = audio.path.name if isinstance(audio, Source) else audio
        write_search_report(found, speaker or f"the voice of {name}", report)
    return found


def _only_voice(audio: Source | Signal, engine: Engine, index: Index) -> Speaker:
    """A file goes through the index like any other, so that asking again costs no analysis."""
    hearing = None
    if isinstance(audio, Source) and audio.data is None:
        (hearing,) = take_in(index, engine, [audio], 1, None, forget=False)
    if hearing is None or isinstance(hearing, str):  # hearing it here gives a refusal its code
        (heard,) = engine.hear(audio)
        voices, first = [each.voice for each in heard], engine.enrol([heard[0].summary])
    else:
        voices = [voice for voice, _ in hearing.voices]
        first, _ = read_voiceprints(index, hearing.id, 0)
    if len(voices) > 1:
        raise EarwitnessError(
            f"{audio}: holds {describe_voices(voices)}; choose the one to search for",
            code="several_voices",
            option="talker",
        )
    return first
