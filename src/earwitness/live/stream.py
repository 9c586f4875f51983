"""Verifying or identifying a caller while the audio arrives."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from earwitness.base.errors import EarwitnessError, StoreError
from earwitness.base.types import Hertz, Seconds
from earwitness.live.decoding import Chunk
from earwitness.live.follower import Follower, weigh
from earwitness.live.rule import Event, Match, Rule, threshold_at
from earwitness.live.segments import Segment, Segmenter
from earwitness.model.pooled import facing
from earwitness.model.voiceprint import Probe
from earwitness.parallel.blas import one_blas_thread
from earwitness.stats.detection import Costs
from earwitness.store.database import nobody
from earwitness.store.identification import Candidate
from earwitness.store.store import Store
from earwitness.store.voiceprints import damaged
from earwitness.verdict import Decision


@dataclass(frozen=True)
class Update:
    """The verdict on the voice that speaks now.

    Attributes:
        event: "speaker_changed" when the voice was *same*, and is no longer that person's.
        llr: For the claimed person, or for the best candidate. It is 0 until there is speech.
        threshold: The `llr` from which the decision is *same*.
        speaker: The claimed person. When identifying, the one who is named, or None.
        seconds: Of audio since the call began.
        speech: Seconds of speech since the call began.
        candidates: When identifying, the best matches, best first.
        final: Whether the stream has ended, and this is its last update.
    """

    event: Event
    decision: Decision
    llr: float
    threshold: float
    speaker: str | None
    seconds: Seconds
    speech: Seconds
    candidates: list[Candidate] | None = None
    final: bool = False

    def to_json(self) -> dict[str, Any]:
        values = asdict(self)
        if self.candidates is None:
            del values["candidates"]
        return values


class Stream:
    """One side of one call. It keeps no more than a few seconds of audio, and only in memory.

    Any number of streams may share a store, each used by one thread at a time.

    Args:
        speaker: The enrolled person whom the caller claims to be. With None, it identifies.
        encoding: Of the bytes that are pushed: "s16le", "mulaw" or "alaw".
        rate: Samples a second.
        false_accept_rate: The share of impostors, or of strangers, that may be *same* at any
            time in a call.
    """

    def __init__(
        self,
        store: Store,
        speaker: str | None = None,
        encoding: str = "s16le",
        rate: Hertz = 16000,
        false_accept_rate: float = 0.01,
    ) -> None:
        if not isinstance(false_accept_rate, float) or not 1e-6 <= false_accept_rate < 1:
            raise EarwitnessError(
                f"the false-accept rate is {false_accept_rate!r}; give a fraction from 1e-6 to "
                "under 1, such as 0.01 for 1%",
                option="false_accept_rate",
            )
        self._store, self._speaker, self._engine = store, speaker, store.engine
        self._segmenter = Segmenter(self._engine.extractor, encoding, rate)
        self._follower, self._rule = Follower(self._engine), Rule(false_accept_rate)
        self._closed = False
        if speaker is None:
            if not store.speakers():
                raise nobody(store.path)
            self._last = Update("verdict", "inconclusive", 0.0, Costs().threshold, None, 0, 0, [])
            return
        self._pooled = store.pooled(speaker, "telephone"), store.pooled(speaker, "full")
        self._check_store()
        branch = self._engine.backend.branches["telephone"]
        fusion = branch.only(self._engine.extractor.systems["telephone"]).fusions[0]
        fusion.threshold(false_accept_rate)  # refuses a rate that the model cannot show
        needed = max(threshold_at(fusion, self._rule.rate(False)), math.ulp(0))
        self._last = Update("verdict", "inconclusive", 0.0, needed, speaker, 0, 0)

    def push(self, chunk: Chunk) -> list[Update]:
        """Take more audio, of any length, and return the updates that it brings: often none."""
        if self._closed:
            raise EarwitnessError("the stream is closed; make a new one for each call")
        return self._updates(self._segmenter.push(chunk))

    def close(self) -> list[Update]:
        """End the call, and return its last updates. The very last is the `final` verdict."""
        if self._closed:
            return []
        self._closed = True
        updates = self._updates(self._segmenter.close())
        if updates and updates[-1].event == "verdict":
            updates.pop()
        seconds, speech = self._segmenter.seconds, self._segmenter.speech
        last = replace(self._last, event="verdict", seconds=seconds, speech=speech, final=True)
        return [*updates, last]

    def _updates(self, segments: Iterable[Segment]) -> list[Update]:
        return [self._update(segment) for segment in segments]

    @one_blas_thread()
    def _update(self, segment: Segment) -> Update:
        look = self._follower.take(segment)
        match, candidates = self._match(look.probe, self._rule.rate(look.new))
        event, decision, threshold = self._rule.decide(match, look.new)
        speaker = match.speaker if decision == "same" else self._speaker
        times = segment.seconds, segment.speech
        self._last = Update(event, decision, match.llr, threshold, speaker, *times, candidates)
        return self._last

    def _match(self, probe: Probe, rate: float) -> tuple[Match, list[Candidate] | None]:
        if self._speaker is None:
            self._check_store()
            found = self._store.search(probe, false_alarm_rate=max(rate, 1e-12))
            best = found.candidates[0]
            return Match(best.speaker, best.llr, found.threshold), found.candidates
        llr, fusion = weigh(self._engine.backend, facing(self._pooled, probe), probe)
        if not math.isfinite(llr):
            raise damaged(self._speaker)
        return Match(self._speaker, llr, threshold_at(fusion, rate)), None

    def _check_store(self) -> None:
        """Voiceprints of one model mean nothing to another."""
        if self._store.engine.model.key != self._engine.model.key:
            raise StoreError(
                f"{self._store.path}: was upgraded during the call; start a new stream",
                code="other_model",
            )
