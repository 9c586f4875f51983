"""Takes: the versions of a corpus's audio that training listens to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from earwitness.audio.channel import change_speed, simulate_channel
from earwitness.base.stored import Stored, digest, remembered
from earwitness.base.types import Floats, Seconds
from earwitness.corpus.recording import Recording
from earwitness.features.analysis import Analysis
from earwitness.training.pieces import Piece, pack, unpack

_JOINED: Seconds = 20.0  # short recordings of one session are joined up to about this length
_LONG: Seconds = 75.0  # and up to about this one, to stand for a long recording
_CUTS: tuple[Seconds, Seconds] = (2.0, 25.0)
_BABBLE_SHARE, _BABBLE_VOICES = 0.3, 3


class Augmentation(Stored):
    """How training adds to its corpus.

    Attributes:
        channels: Copies of each recording through simulated channels.
        speeds: Each speed makes a new speaker of every speaker.
        speed_channel: Whether those copies go through a simulated channel too.
        longest: Most seconds of a recording that a copy holds.
        limit: Most copies in all. A larger corpus has fewer of its speakers copied.
    """

    channels: int = 0
    speeds: tuple[float, ...] = ()
    speed_channel: bool = False
    longest: Seconds = 30.0
    limit: int = 16000


@dataclass(frozen=True)
class Take:
    """Pieces of one session, joined, then perhaps cut, changed in speed and sent down a channel.

    Attributes:
        copy: Tells apart takes that differ only by chance.
        line: If there is one, all takes with this number go through the same channel.
        voices: Other speakers, for babble.
        keep: Whether to keep a simulated channel's output on disk, as it is read many times.
        long: Whether it joins the audio of several other takes.
    """

    pieces: tuple[Piece, ...]
    rate: int
    cut: Seconds | None = None
    speed: float = 1.0
    channel: bool = False
    copy: int = 0
    line: int | None = None
    voices: tuple[Piece, ...] = ()
    keep: bool = False
    long: bool = False

    @property
    def person(self) -> str:
        """The real speaker, whatever the speed."""
        return str(self.pieces[0].recording.speaker)

    @property
    def heard(self) -> set[str]:
        """Everybody who speaks in it, in the babble too."""
        return {str(piece.recording.speaker) for piece in self.pieces + self.voices}

    @property
    def corpus(self) -> int:
        return self.pieces[0].corpus

    @property
    def duration(self) -> Seconds:
        return self.cut or sum(piece.duration for piece in self.pieces)

    @cached_property
    def recording(self) -> Recording:
        """The take's labels. Those that no longer fit the audio are dropped."""
        first, texts = self.pieces[0].recording, [piece.recording.text for piece in self.pieces]
        timed = len(self.pieces) == 1 and not self.cut and self.speed == 1
        return replace(
            first,
            speaker=self.person if self.speed == 1 else f"{self.person}×{self.speed}",
            text=" ".join(map(str, texts)) if all(texts) and not self.cut else None,
            phones=first.phones if timed else None,
        )

    @cached_property
    def key(self) -> str:
        labels = self.recording
        phones = labels.phones and labels.phones.read_bytes().hex()
        said = [labels.speaker, labels.sex, labels.session, labels.text, phones]
        return digest([self.sound, self.pieces[0].front_end, *said])

    def load(self) -> Analysis:
        original = not (self.cut or self.copy or self.long)
        front_end, labels = self.pieces[0].front_end, self.recording
        return Analysis(self._read, self.rate, front_end, labels, self._folder, original=original)

    @cached_property
    def sound(self) -> str:
        """A digest of the audio alone, which also seeds everything random about it."""
        names = [[each.path.parts[-2:] for each in group] for group in (self.pieces, self.voices)]
        return digest([names, self.rate, self.cut, self.speed, self.channel, self.copy, self.line])

    @cached_property
    def _folder(self) -> Path:
        return self.pieces[0].path.with_name(self.sound)

    def _read(self) -> Floats:
        if not self.channel:
            return self._render()
        path = self._folder / "samples" if self.keep else None
        return unpack(remembered(path, lambda: pack(self._render())))

    def _render(self) -> Floats:
        rng = np.random.default_rng(int(self.sound, 16))
        parts = [piece.read(self.rate) for piece in self.pieces]
        samples = np.concatenate([part / part.std() for part in parts])
        if self.cut:
            length = round(self.cut * self.rate)
            samples = samples[rng.integers(max(len(samples) - length, 1)) :][:length]
        samples = change_speed(samples, self.speed)
        if self.channel:
            voices = [piece.read(self.rate) for piece in self.voices]
            rng = rng if self.line is None else np.random.default_rng(self.line)
            samples = simulate_channel(samples, rate=self.rate, rng=rng, voices=voices)
        return samples


def original_takes(pieces: Sequence[Piece], rate: int) -> list[Take]:
    """The pieces that have this rate's band, the short ones of each session joined."""
    groups: list[list[Piece]] = []
    filling: dict[tuple[str | None, ...], list[Piece]] = {}
    for piece in pieces:
        if piece.rate < rate:
            continue
        labels = piece.recording
        place = labels.speaker, labels.session, labels.condition
        group = filling.get(place, [])
        full = sum(each.duration for each in group) + piece.duration / 2 >= _JOINED
        if not group or full or labels.session is None or labels.phones:
            groups.append(group := [])
            filling[place] = group
        group.append(piece)
    return [Take(tuple(group), rate) for group in groups]


def cut_takes(originals: Sequence[Take]) -> list[Take]:
    """A short cut of each take, so that calibration learns what little speech is worth."""
    lengths = (_random(take).uniform(*np.log(_CUTS)) for take in originals)
    cuts = zip(originals, (round(float(np.exp(length)), 1) for length in lengths), strict=True)
    return [replace(take, cut=cut) for take, cut in cuts if cut < 0.7 * take.duration]


def long_takes(originals: Sequence[Take], augmentation: Augmentation) -> list[Take]:
    """A session's short takes as one, so that calibration learns what much speech is worth.

    If training simulates channels, half of them go through one.
    """
    sessions = defaultdict(list)
    for take in originals:
        if take.recording.session is not None and take.duration < 1.5 * _JOINED:
            sessions[take.person, take.recording.session, take.recording.condition].append(take)
    longs = []
    for first, *rest in sessions.values():
        take = first
        for other in rest:
            if take.duration + other.duration <= _LONG:
                take = replace(take, pieces=take.pieces + other.pieces, long=True)
        if take.duration > 1.5 * _JOINED:
            longs.append(replace(take, channel=augmentation.channels > 0 and take.sound < "8"))
    return longs


def copied_takes(
    originals: Sequence[Take], augmentation: Augmentation, folds: Mapping[str, int]
) -> list[Take]:
    """Copies through simulated channels and at other speeds, a speaker at a time.

    Babble comes from the speaker's own corpus and fold, so that it is held out with them.
    """
    by_person, crowds = defaultdict(list), defaultdict(list)
    for take in originals:
        by_person[take.person].append(take)
        crowds[take.corpus, folds.get(take.person)].append(take)
    copies: list[Take] = []
    for person in sorted(by_person, key=digest):
        for take in by_person[person]:
            copies += _copies(take, crowds[take.corpus, folds.get(person)], augmentation)
        if len(copies) >= augmentation.limit:
            break
    return copies


def _copies(take: Take, others: Sequence[Take], augmentation: Augmentation) -> Iterator[Take]:
    rng = _random(take)
    plan = [(1.0, True)] * augmentation.channels
    plan += [(speed, augmentation.speed_channel) for speed in augmentation.speeds]
    cut = augmentation.longest if take.duration > augmentation.longest else None
    for copy, (speed, channel) in enumerate(plan, 1):
        chosen = [others[index] for index in rng.integers(len(others), size=_BABBLE_VOICES)]
        babble = rng.random() < _BABBLE_SHARE and channel
        voices = tuple(each.pieces[0] for each in chosen if babble and each.person != take.person)
        yield replace(take, cut=cut, speed=speed, channel=channel, copy=copy, voices=voices)


def _random(take: Take) -> np.random.Generator:
    return np.random.default_rng(int(take.sound, 16))
