"""Hearing a case's recordings: each once, and again only where two of them share audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from earwitness.audio.held import hold_channels
from earwitness.audio.source import Spans, merge_spans
from earwitness.case.exhibit import Exhibit, Side
from earwitness.engine import Engine
from earwitness.model.listener import Heard
from earwitness.model.pair import Pair, hear_without
from earwitness.voices.common import find_common
from earwitness.voices.diarization import Voice
from earwitness.voices.sketch import Sketch


@dataclass(frozen=True)
class Hearing:
    """An exhibit's voices, as they are without the times that one comparison sets aside.

    Attributes:
        on_both_sides: Whether the other side of the comparison is the same recording.
        as_one: Whether it was therefore heard as one voice, with no search for others.
    """

    exhibit: Exhibit
    heard: Sequence[Heard]
    set_aside: Spans = ()
    on_both_sides: bool = False
    as_one: bool = False

    @property
    def voices(self) -> tuple[Voice, ...]:
        return tuple(each.voice for each in self.heard)


class Hearings:
    """Every known recording beside every questioned one, as `Engine.verify` would hear the two."""

    def __init__(self, engine: Engine, known: Sequence[Side], questioned: Sequence[Side]) -> None:
        ours, theirs = (
            [e for side in sides for e in side.exhibits] for sides in (known, questioned)
        )
        exhibits = ours + theirs
        sketches = dict(zip(exhibits, engine.side_by_side(_sketch, exhibits), strict=True))
        self._engine = engine
        self._sharing = {
            (a, b): Pair.of(engine.listener, engine.side_by_side, a.audio, b.audio)
            for a, b in product(ours, theirs)
            if any(find_common(*pair).spans[0] for pair in product(sketches[a], sketches[b]))
        }
        whole = [a for a in ours if any((a, b) not in self._sharing for b in theirs)]
        whole += [
            b
            for b in theirs
            if any(all((a, b) not in self._sharing for a in side.exhibits) for side in known)
        ]
        self._whole = dict(zip(whole, engine.hear(*(each.audio for each in whole)), strict=True))

    def of(self, known: Side, questioned: Exhibit) -> tuple[list[Hearing], Hearing]:
        """Both sides of one comparison."""
        ours, theirs = [], []
        for exhibit in known.exhibits:
            if (pair := self._sharing.get((exhibit, questioned))) is None:
                ours.append(Hearing(exhibit, self._whole[exhibit]))
                continue
            same = pair.identical, pair.as_one
            ours.append(Hearing(exhibit, pair.heard[0], pair.shared[0], *same))
            theirs.append(Hearing(questioned, pair.heard[1], pair.shared[1], *same))
        if not theirs:
            return ours, Hearing(questioned, self._whole[questioned])
        shared = merge_spans(span for each in theirs for span in each.set_aside)
        for each in sorted(theirs, key=lambda each: not each.on_both_sides):
            if each.on_both_sides or each.set_aside == shared:
                return ours, each
        heard = hear_without(self._engine.listener, hold_channels(questioned.audio), shared)
        return ours, Hearing(questioned, heard, shared)


def _sketch(exhibit: Exhibit) -> list[Sketch]:
    return [Sketch.read(channel) for channel in hold_channels(exhibit.audio)]
