"""Finding the voices in a recording, a few minutes at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from earwitness.audio.held import timeline
from earwitness.audio.reader import RATE, read_pieces
from earwitness.audio.source import Signal, Source, Spans, merge_spans
from earwitness.audio.spans import from_joined, subtract
from earwitness.base.stored import LOCAL, Stored
from earwitness.base.types import Floats, Hertz, Ints, Mask, Seconds
from earwitness.features.analysis import Analyses, Analysis
from earwitness.features.bandwidth import Bandwidth
from earwitness.features.network import Network
from earwitness.features.spectrum import FRAME_RATE
from earwitness.voices.clustering import Clustering, link
from earwitness.voices.crosstalk import copied
from earwitness.voices.diarization import Voice
from earwitness.voices.distinction import Distinction, Groups
from earwitness.voices.front_end import FRONT_END
from earwitness.voices.overlap import Segmentation, Window, refine
from earwitness.voices.segments import Segmenting, Segments

_SHARED = 0.2  # of all segments are copies, if the channels are microphones in one room


@dataclass(frozen=True)
class _Piece:
    """What is kept of a few minutes of one channel. Its `bounds` count from its `first` frame."""

    channel: int
    first: int
    frames: int
    bounds: Ints
    labels: Ints
    groups: Groups | None = None
    copies: int = 0
    windows: list[Window] = field(default_factory=list)


class Diarizer(Stored):
    """Finds who spoke when. It is no part of a model, and chooses audio as a file of turns would.

    Attributes:
        built_in: Tells voices apart by the built-in embedder.
        with_network: Tells them apart by that embedder and CAM++.
        suspect: The built-in log odds for two people under which CAM++ is not even asked.
        piece: The audio that is clustered at once. Voices are then linked across the pieces.
        gaps: The shortest pause that ends a turn, without the segmentation network and with it.
        network: CAM++, if it is at hand.
        segmentation: If it is at hand, it corrects the turns but never changes who is found.
    """

    segmenting: Segmenting = field(default_factory=Segmenting)
    clustering: Clustering = Clustering()
    built_in: Distinction = Distinction(
        (-12.9, -1.9, -21.4, -5.8, 10.8), (0.3, 2.1, 1.4), (0.5, 0.6, 0.7), 14.0, 2.0, 4.0
    )
    with_network: Distinction = Distinction(
        (-6.3, -7.4, -26.5, -2.9, -17.8, -8.2, 4.2), (-2.1, 3.1, 0.8), (0.4, 0.5, 0.6), 36.6, 2.0
    )
    suspect: float = -0.5
    bandwidth: Bandwidth = Bandwidth()
    full_band: Hertz = FRONT_END.full_band
    piece: Seconds = 300.0
    gaps: tuple[Seconds, Seconds] = (0.8, 0.3)
    network: Network | None = field(default=None, metadata=LOCAL)
    segmentation: Segmentation | None = field(default=None, metadata=LOCAL)

    def find(
        self,
        channels: Sequence[Source | Signal],
        analyse: Callable[[Floats], Analyses] | None = None,
    ) -> tuple[tuple[Voice, ...], Seconds]:
        """The voices on one recording's `hold_channels`, and the time at which its audio ends.

        `analyse` begins each piece's analyses, for a caller that will use them too.
        """
        count, line = channels[0].voices, timeline(channels[0])
        pieces = list(self._pieces(channels, analyse or _analyse))
        turns: dict[tuple[int, int], list[tuple[Seconds, Seconds]]] = {}
        for piece, numbers in zip(pieces, self._link(pieces, count), strict=True):
            for number, spans in self._turns(piece, numbers):
                turns.setdefault((number, piece.channel), []).extend(spans)
        end = (pieces[-1].first + pieces[-1].frames) / FRAME_RATE
        voices = _voices(turns, line, several_channels=len(channels) > 1)
        return voices, max((span[1] for span in from_joined(((0, end),), line)), default=0.0)

    def widest(self, analyses: Analyses) -> Analysis:
        """The analysis in the widest band that the audio has."""
        return analyses[
            "full" if analyses["full"][self.bandwidth] >= self.full_band else "telephone"
        ]

    @property
    def _distinction(self) -> Distinction:
        return self.with_network if self.network else self.built_in

    def _pieces(
        self, channels: Sequence[Source | Signal], analyse: Callable[[Floats], Analyses]
    ) -> Iterator[_Piece]:
        seconds, first = self.piece / -(-len(channels) // 2), 0
        runs = zip(*(read_pieces(each, seconds=seconds) for each in channels), strict=True)
        for samples in runs:
            whole = len(channels) == 1 and not first and len(samples[0]) != round(seconds * RATE)
            yield from self._hear(samples, analyse, first, channels[0].voices, whole=whole)
            first += len(samples[0]) * FRAME_RATE // RATE

    def _hear(
        self,
        samples: Sequence[Floats],
        analyse: Callable[[Floats], Analyses],
        first: int,
        count: int | None,
        *,
        whole: bool,
    ) -> Iterator[_Piece]:
        """Each channel's piece. `whole` says that the recording has no other."""
        analyses = [self.widest(analyse(each)) for each in samples]
        for channel, analysis in enumerate(analyses):
            place = channel, first, analysis.frame_count
            if count == 1 or not len(analysis[self.segmenting.phrases]):
                bounds = analysis[self.segmenting.phrases]
                yield _Piece(*place, bounds, np.zeros(len(bounds), np.int64))
                continue
            segments, copies, windows = analysis[self.segmenting], 0, []
            if len(samples) > 1:
                mel = self.segmenting.ear.mel
                filters = [mel.of(each)[:, : mel.telephone.filters] for each in analyses]
                fainter = copied(channel, segments.bounds, samples, filters)
                segments, copies = segments.only(~fainter), int(fainter.sum())
            elif self.segmentation:
                windows = self.segmentation.listen(samples[0], first)
            labels, groups = self._group(segments, samples[channel], count, whole=whole)
            yield _Piece(*place, segments.bounds, labels, groups, copies, windows)

    def _group(
        self, segments: Segments, samples: Floats, count: int | None, *, whole: bool
    ) -> tuple[Ints, Groups | None]:
        if not len(segments):
            return np.zeros(0, np.int64), None
        if self.network:
            if whole and count is None:
                wary = replace(self.built_in, needed=self.suspect, enough=self.with_network.enough)
                labels = self.clustering.group(segments, wary)
                if not labels.any():
                    return labels, None
            segments = segments.heard_by(self.network, samples)
        fewest = (whole and count) or 1
        labels = self.clustering.group(segments, self._distinction, fewest, count)
        return labels, None if whole else Groups.of(segments, labels)

    def _link(self, pieces: Sequence[_Piece], count: int | None) -> list[Ints]:
        """For each piece, the number in the whole recording of each of its voices."""
        sizes = [piece.labels.max(initial=-1) + 1 for piece in pieces]
        if not (groups := [piece.groups for piece in pieces if piece.groups]):
            return [np.arange(size) for size in sizes]
        channels = np.repeat([piece.channel for piece in pieces], sizes)
        copies, kept = np.sum([(piece.copies, len(piece.labels)) for piece in pieces], axis=0)
        apart = (channels[:, None] != channels) & (copies < _SHARED * (copies + kept))
        numbers = link(Groups.join(groups), self._distinction, apart, count)
        return np.split(numbers, np.cumsum(sizes)[:-1])

    def _turns(self, piece: _Piece, numbers: Ints) -> Iterator[tuple[int, Spans]]:
        """Each voice's turns in a piece, in seconds of the audio as read."""
        present, labels = np.unique(numbers[piece.labels], return_inverse=True)
        active = np.zeros((len(present), piece.frames), bool)
        for (start, end), label in zip(piece.bounds, labels, strict=True):
            active[label, start:end] = True
        if piece.windows and len(present):
            refined = refine(active, piece.windows, piece.first)
            active = np.where(refined.any(axis=1, keepdims=True), refined, active)
        gap = self.gaps[bool(piece.windows)] * FRAME_RATE
        for number, own in zip(present, active, strict=True):
            runs = _runs(own)
            for end, start in zip(runs[:-1, 1], runs[1:, 0], strict=True):
                if start - end < gap and not active[:, end:start].any():
                    own[end:start] = True
            yield int(number), tuple(map(tuple, ((_runs(own) + piece.first) / FRAME_RATE).tolist()))


DIARIZER = Diarizer()
"""The one that engines take, and give their networks to."""


def _analyse(samples: Floats) -> Analyses:
    return Analyses(samples, FRONT_END)


def _runs(active: Mask) -> Ints:
    return np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2)


def _voices(
    turns: dict[tuple[int, int], list[tuple[Seconds, Seconds]]],
    line: Spans,
    *,
    several_channels: bool,
) -> tuple[Voice, ...]:
    """Named voices, from the turns of each number on each channel."""
    people: dict[int, tuple[int, Spans]] = {}
    # A voice belongs to the channel that has most of it, which comes last.
    for (number, channel), own in sorted(turns.items(), key=lambda item: np.diff(item[1]).sum()):
        people[number] = channel, merge_spans([*own, *people.get(number, (0, ()))[1]])
    ordered = sorted(people.values(), key=lambda person: (person[1][0][0], person[0]))
    voices = []
    for index, (channel, own_turns) in enumerate(ordered):
        others = (spans for i, (c, spans) in enumerate(ordered) if i != index and c == channel)
        alone = subtract(own_turns, merge_spans(chain(*others)))
        times = from_joined(own_turns, line), from_joined(alone, line)
        voices.append(Voice(str(index + 1), *times, channel + 1 if several_channels else None))
    return tuple(voices)
