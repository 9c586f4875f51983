"""Several questioned recordings against several known people."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.audio.held import hold_channels
from earwitness.audio.source import Audio, Signal, Source, as_audio
from earwitness.base.errors import EarwitnessError
from earwitness.base.outputs import REPORT, check_output
from earwitness.base.types import PathLike
from earwitness.case.brief import Case, Particulars, Party
from earwitness.case.comparison import Comparison, Finding
from earwitness.case.exhibit import Side
from earwitness.case.hearing import Hearing, Hearings
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.model.pooled import Pooled, pool
from earwitness.parallel.blas import one_blas_thread
from earwitness.report.case import write_case_report
from earwitness.stats.detection import Costs
from earwitness.store.entries import digests
from earwitness.store.store import Store
from earwitness.store.voiceprints import require_sound
from earwitness.verdict import outcome
from earwitness.voices.diarization import Voice
from earwitness.wording import describe_voices

type Recordings = Audio | Sequence[Audio]


def compare(
    known: Case | Recordings | Mapping[str, Recordings],
    questioned: Recordings | Mapping[str, Audio] = (),
    *,
    speakers: Sequence[str] = (),
    store: Store | PathLike | None = None,
    model: AnyModel = None,
    neural: Networks = None,
    costs: Costs | None = None,
    false_accept_rate: float | None = None,
    particulars: Particulars | None = None,
    report: PathLike | None = None,
) -> Comparison:
    """Compare every questioned recording with every known person.

    Args:
        known: Each person's recordings by name, or recordings that each stand alone. Or a whole
            case from `read_case`, to which the other arguments add, or whose settings they replace.
        questioned: Recordings, with names or without.
        speakers: More known people, who are enrolled in `store`. Its model is then the one used.
        model: As for `verify`, and so is `neural`.
        costs: With these or a `false_accept_rate`, each ratio also gets a decision.
        particulars: What the report says of the case, the examiner and the date.
        report: Where to write the report, as HTML.
    """
    check_output(report, REPORT)
    case = known if isinstance(known, Case) else Case(tuple(_parties(known)), ())
    enrolled = (Party(name, ()) for name in ([speakers] if isinstance(speakers, str) else speakers))
    stated = {key: v for key, v in vars(particulars or Particulars()).items() if v is not None}
    case = replace(
        case,
        known=(*case.known, *enrolled),
        questioned=(*case.questioned, *_parties(questioned)),
        particulars=replace(case.particulars, **stated),
    )
    if costs is not None or false_accept_rate is not None:
        case = replace(case, costs=costs, false_accept_rate=false_accept_rate)
    if model is not None:
        case = replace(case, model=Path(model) if isinstance(model, str | os.PathLike) else None)
    if neural is None and not isinstance(model, Engine):
        neural = case.neural
    model = case.model if model is None else model
    store = case.store if store is None else store
    _check(case, store)
    if all(party.recordings for party in case.known):
        comparison = _compare(case, Engine.of(model, neural), None)
    elif isinstance(store, Store):
        comparison = _compare(replace(case, model=None), store.engine, store)
    else:
        store = Store(store, model=model, neural=neural)
        comparison = _compare(case, store.engine, store)
    if report is not None:
        write_case_report(comparison, report)
    return comparison


def _parties(given: Recordings | Mapping[str, Recordings]) -> Iterator[Party]:
    if not isinstance(given, Mapping):
        yield from (Party(None, (audio,)) for audio in _listed(given))
        return
    for name, own in given.items():
        if not (recordings := _listed(own)):
            raise EarwitnessError(f"{name}: has no recording")
        yield Party(str(name), recordings)


def _listed(given: Any) -> tuple[Source | Signal, ...]:
    several = isinstance(given, list | tuple) and not (given and isinstance(given[0], np.ndarray))
    return tuple(map(as_audio, given if several else [given]))


def _check(case: Case, store: Store | PathLike | None) -> None:
    if not case.known:
        raise EarwitnessError("there is nobody known to compare with", option="known")
    if not case.questioned:
        raise EarwitnessError("there is no questioned recording", option="questioned")
    for party in case.questioned:
        if len(party.recordings) != 1:
            raise EarwitnessError(
                f"{party.name}: questioned recordings are not known to be of one person, so give "
                "each a name of its own"
            )
    if store is not None and all(party.recordings for party in case.known):
        raise EarwitnessError("a store is given, but nobody in it is named", option="speaker")


@one_blas_thread()
def _compare(case: Case, engine: Engine, store: Store | None) -> Comparison:
    def side(label: str, party: Party) -> Side:
        if party.recordings:
            return Side.of(label, party)
        assert store is not None
        rows = [(each.id, each.added, each.seconds) for each in store.recordings(party.name or "")]
        return Side(label, party.name, (), rows)

    known, questioned = (
        [side(f"{letter}{number}", party) for number, party in enumerate(parties, 1)]
        for letter, parties in (("K", case.known), ("Q", case.questioned))
    )
    hearings = Hearings(engine, known, questioned)
    findings = [_find(case, engine, store, hearings, k, q) for q in questioned for k in known]
    return Comparison(case, engine, known, questioned, findings)


def _find(
    case: Case, engine: Engine, store: Store | None, hearings: Hearings, known: Side, other: Side
) -> Finding:
    ours, theirs = hearings.of(known, *other.exhibits)
    pairs = engine.judge_voices(
        _known_voices(engine, store, known, ours),
        theirs.heard,
        costs=case.costs,
        false_accept_rate=case.false_accept_rate,
    )
    if known.enrolments:
        require_sound(known.name, pairs)
    identical = theirs.on_both_sides or _was_enrolled(theirs, known)
    found = outcome(
        engine.backend,
        pairs,
        case.false_accept_rate,
        shared=(ours[0].set_aside if len(ours) == 1 else (), theirs.set_aside),
        identical=identical,
        as_one=theirs.as_one,
    )
    ranked = sorted(pairs, key=lambda pair: -pair.llr)
    return Finding(known, other, found, ranked, [*ours, theirs], identical)


def _was_enrolled(hearing: Hearing, known: Side) -> bool:
    """Whether these very samples are among the recordings of an enrolled person."""
    if not (ids := tuple(id for id, _, _ in known.enrolments)):
        return False
    own = digests(hearing.heard, hold_channels(hearing.exhibit.audio))
    return any(digest.startswith(ids) for digest in chain(*own))


def _known_voices(
    engine: Engine, store: Store | None, known: Side, hearings: Sequence[Hearing]
) -> Iterator[tuple[Voice | None, Pooled]]:
    """Each voice on the known side, with its voiceprints."""
    for hearing in hearings:
        if known.given is not None and len(hearing.heard) > 1:
            raise EarwitnessError(
                f"{hearing.exhibit.audio}: holds {describe_voices(hearing.voices)}; "
                f"choose the one that is {known.given}",
                code="several_voices",
                option="talker",
            )
    if len(hearings) == 1:
        for each in hearings[0].heard:
            yield each.voice, pool(engine.backend, [each.summary])
    elif hearings:
        summaries = [hearing.heard[0].summary for hearing in hearings]
        yield None, pool(engine.backend, summaries)
    elif store is not None:
        yield None, (store.pooled(known.name, "telephone"), store.pooled(known.name, "full"))
