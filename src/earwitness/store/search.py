"""Finding one voice among many enrolled."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from earwitness.audio.held import hold_channels
from earwitness.audio.source import MAX_VOICES, Signal, Source
from earwitness.base.errors import EarwitnessError
from earwitness.engine import Engine
from earwitness.features.bands import Band
from earwitness.fusion.fusion import Fusion
from earwitness.model.voiceprint import Probe, Speaker
from earwitness.stats.detection import Costs
from earwitness.store.binding import Binding, Setup
from earwitness.store.database import nobody
from earwitness.store.entries import digests
from earwitness.store.identification import Candidate, Identification
from earwitness.store.naming import Impostors, Search, rule
from earwitness.store.roll import Roll, all_wideband, stamps
from earwitness.store.voiceprints import damaged
from earwitness.voices.diarization import Voice

SHORTLIST = 32
"""People who are compared in full. In a larger store, sketches choose them."""

_CERTAIN = 100.0  # the log-likelihood ratio of the very samples that were enrolled


class LacksBand(EarwitnessError):
    """A probe was made in the full band alone, and somebody is enrolled from the telephone."""


class Finder:
    """Searches one store, from any number of threads, and keeps its sketches between searches."""

    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._rolls: dict[Band, Roll] = {}
        self._wideband: dict[tuple[int, object], bool] = {}

    def identify(
        self,
        audio: Source | Signal,
        search: Search,
        top: int,
        voices: Sequence[Voice] | None = None,
    ) -> Identification:
        """Search for each of a recording's voices, which are found first if they are not given."""
        setup, engine = self._binding.open()
        listener, widest_only = engine.listener, self._all_wideband(setup)
        channels = hold_channels(audio)

        def attempt(*, widest_only: bool) -> Identification:
            if voices is None:
                heard = listener.hear_channels(channels, widest_only=widest_only)
            else:
                heard = listener.hear_voices(channels, voices, widest_only=widest_only)
            among, answers = replace(search, voices=min(len(heard), MAX_VOICES)), []
            for each, own in zip(heard, digests(heard, channels), strict=True):
                found = self.find(setup, engine, engine.probe(each.summary), among, top, own)
                answers.append((each.voice, found))
            return Identification.of(answers)

        try:
            return attempt(widest_only=widest_only)
        except LacksBand:  # they were enrolled just now
            return attempt(widest_only=False)

    def find(
        self,
        setup: Setup,
        engine: Engine,
        probe: Probe,
        search: Search,
        top: int,
        enrolled_as: Sequence[str] = (),
    ) -> Identification:
        """`enrolled_as` are the probe's `digests`, whose owners are compared in any case."""
        backend, band, top = engine.backend, probe.band, max(top, 1)
        with self._binding.glance(setup) as people:
            self._rolls[band] = roll = Roll.read(people, backend, band, self._rolls.get(band))
        _require_bands(probe, roll.bands)
        chosen = roll.shortlist(backend, probe, max(SHORTLIST, 2 * top)) if len(roll) else []
        with self._binding.glance(setup) as people:
            owners = people.owners(enrolled_as)
            sealed = [people.sealed(person) for person in dict.fromkeys([*chosen, *owners])]
        speakers = {each.name: each.facing(backend, probe) for each in sealed if each}
        if not speakers:
            raise nobody(self._binding.path)
        _require_bands(probe, {each.band for each in speakers.values()})
        enrolled = max(len(roll), len(speakers))  # somebody may have come between the two glances
        return conclude(
            engine,
            speakers,
            probe,
            owners=owners.values(),
            enrolled=enrolled,
            search=search,
            top=top,
        )

    def _all_wideband(self, setup: Setup) -> bool:
        """If everybody is, wideband audio need not be analysed in the telephone band as well."""
        with self._binding.glance(setup) as people:
            known = self._wideband
            self._wideband = {
                block: known[block] if block in known else all_wideband(people, block[0])
                for block in stamps(people).items()
            }
            return all(self._wideband.values())


def _require_bands(probe: Probe, bands: Collection[Band]) -> None:
    if "telephone" in bands and "telephone" not in probe.parts:
        raise LacksBand("the probe lacks the telephone band, in which some people are enrolled")


def conclude(
    engine: Engine,
    speakers: dict[str, Speaker],
    probe: Probe,
    *,
    owners: Collection[str],
    enrolled: int,
    search: Search,
    top: int,
) -> Identification:
    """Rank these people, and rule on the best. `owners` were enrolled with the probe's audio."""
    backend, names, rows = engine.backend, list(speakers), np.arange(len(speakers))
    llr, unbounded = np.empty((2, len(rows)))
    fusions: dict[int, Fusion] = {}
    for found in backend.weigh(list(speakers.values()), [probe], rows, 0 * rows):
        fusion, own = backend.fusion(found), found.trials
        llr[own] = fusion.llr(found.evidence)
        # The rule sees the setting in the store itself, and adds ratios up, which caution distorts.
        unbounded[own] = fusion.caution.undo(fusion.unbounded(found.evidence))
        fusions |= dict.fromkeys(own.tolist(), fusion)
    for row in np.flatnonzero(~np.isfinite(unbounded)):
        raise damaged(names[row])
    unbounded[np.array([name in owners for name in names]) & (llr >= Costs().threshold)] += _CERTAIN
    order = np.argsort(-unbounded, kind="stable")
    fusion, best = fusions[order[0]], float(llr[order[0]])
    impostors = Impostors(
        fusion.caution.undo(fusion.validation.nontargets), fusion.validation.pairs
    )
    ruling = rule(llr[order], unbounded[order], impostors, enrolled=enrolled, search=search)
    # The rule sees past the bounds, but the threshold is read beside the bounded ratio.
    needed = max(
        float(fusion.caution.apply(np.array(min(ruling.threshold, _CERTAIN)))), search.same
    )
    if ruling.named:
        threshold = min(needed, best)
    else:
        above = math.nextafter(best, math.inf)
        threshold = above if ruling.ambiguous else max(needed, above)
    candidates = [Candidate(names[index], float(llr[index])) for index in order[:top]]
    speaker = candidates[0].speaker if ruling.named else None
    used = [name for system, name in engine.network_names.items() if system in fusion.systems]
    return Identification(
        speaker, candidates, enrolled, threshold, ruling.rivals, ruling.ambiguous, used
    )
