"""One speaker's turns in an RTTM, a TextGrid, Audacity's labels or `diarize`'s JSON."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from earwitness.audio.audacity import is_audacity, parse_audacity
from earwitness.audio.json_turns import parse_json_turns
from earwitness.audio.rttm import Turn, parse_rttm
from earwitness.audio.source import Spans, merge_spans
from earwitness.audio.spans import subtract, total_length
from earwitness.audio.suffixes import AUDIO_SUFFIXES
from earwitness.audio.textgrid import Tier, is_textgrid, parse_textgrid
from earwitness.base.errors import FormatError
from earwitness.base.types import PathLike

# What diarisers call a recording whose name they were not told.
_PLACEHOLDERS = ("<na>", "na", "none", "-", "waveform", "stream", "stdin", "file", "audio")
_MOST_LISTED = 12


@dataclass(frozen=True)
class Labels:
    """Everybody's turns in one recording, which only an RTTM or JSON names."""

    path: Path
    turns: list[Turn]
    recording: str | None
    sha256: str

    def find(self, speaker: str | None, channel: int | None = None) -> tuple[str, int | None]:
        """The speaker's name as it is written here, and their channel if that is known."""
        heard = [turn for turn in self.turns if channel is None or turn.channel in (None, channel)]
        candidates = heard if heard and speaker is None else self.turns
        name = _choose(self.path, speaker, {turn.speaker for turn in candidates})
        own = [turn for turn in heard if turn.speaker == name]
        channels = {turn.channel for turn in own if turn.channel is not None}
        if not own:
            raise _no_speaker(f"{self.path}: {name!r} does not speak on channel {channel}")
        if len(channels) > 1:
            raise FormatError(
                f"{self.path}: has a speaker {name!r} on several channels; choose one channel",
                code="several_channels",
                option="channel",
            )
        return name, max(channels, default=None)

    def alone(self, name: str, channel: int | None, *, mixed: bool) -> Spans:
        """When only this person talks on their channel, or on any if the channels are `mixed`."""
        own, others = [], []
        for start, end, speaker, side in self.turns:
            is_here = channel is None or side in (None, channel)
            if is_here and speaker == name:
                own.append((max(start, 0), end))
            elif is_here or mixed:
                others.append((start, end))
        if spans := subtract(merge_spans(own), merge_spans(others)):
            return spans
        rest = _list({turn.speaker for turn in self.turns} - {name})
        raise FormatError(
            f"{self.path}: {name!r} never speaks alone; others here: {rest}", code="no_turns"
        )


def read_turns(
    path: PathLike, speaker: str | None, *, recording: str | None = None, channel: int | None = None
) -> Spans:
    """The stretches in which `speaker`, and nobody else, talks.

    `speaker` may be None if there is only one. `recording`, a file's name or id, says which of an
    RTTM's recordings is meant. With `channel`, people on an RTTM's other channels do not count.
    """
    labels = read_everybody(path, speaker, recording)
    return labels.alone(*labels.find(speaker, channel), mixed=channel is None)


def read_everybody(path: PathLike, speaker: str | None, recording: str | None) -> Labels:
    """One recording's turns. In a TextGrid, `speaker` shows whether people are tiers or texts."""
    path, name = Path(path), None
    try:
        data = path.read_bytes()
    except OSError as error:
        code = "file_not_found" if isinstance(error, FileNotFoundError) else "file_unreadable"
        raise FormatError(f"{path}: cannot be read ({error.strerror})", code=code) from error
    if is_textgrid(data):
        turns = _textgrid_turns(path, parse_textgrid(data, path), speaker and _plain(speaker))
    else:
        try:
            # Joined files have byte order marks in the middle, and fixed-width fields have NULs.
            text = unicodedata.normalize("NFC", re.sub("[\ufeff\0]", "", data.decode()))
        except UnicodeDecodeError as error:
            raise FormatError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
        lines = re.split(r"\r\n?|\n", text)
        is_json = re.match(r"\s*[{\[]", text)
        if is_audacity(lines) and not any(line.startswith("SPEAKER") for line in lines):
            turns = parse_audacity(lines, path)
        elif recordings := parse_json_turns(text, path) if is_json else parse_rttm(lines, path):
            name = _choose_recording(path, recording, recordings)
            turns = recordings[name]
        else:
            turns = []
    if not turns:
        raise FormatError(
            f"{path}: holds no speaker turns; it must be an RTTM, a TextGrid, JSON as `diarize` "
            "writes it, or Audacity's labels with tabs between start, end and name",
            code="no_turns",
        )
    return Labels(path, turns, name, hashlib.sha256(data).hexdigest())


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _list(names: Iterable[str]) -> str:
    quoted = [repr(name) for name in sorted(names)]
    return ", ".join(quoted[:_MOST_LISTED] + ["..."] * (len(quoted) > _MOST_LISTED)) or "none"


def _no_speaker(message: str) -> FormatError:
    return FormatError(message, code="no_such_talker", option="talker")


def _several_speakers(message: str) -> FormatError:
    return FormatError(message, code="several_talkers", option="talker")


def _choose(path: Path, wanted: str | None, names: Collection[str]) -> str:
    if wanted is None:
        if len(names) > 1:
            raise _several_speakers(f"{path}: has several speakers; choose one of {_list(names)}")
        return next(iter(names))
    for spelling in (_plain(wanted), _plain(wanted).replace(" ", "_")):  # as an RTTM must write it
        if spelling in names:
            return spelling
    raise _no_speaker(f"{path}: has no speaker {wanted!r}; it has {_list(names)}")


def _choose_recording(path: Path, wanted: str | None, names: Collection[str]) -> str:
    """The RTTM's name for a recording. One recording's turns are never applied to another."""
    only = next(iter(names)) if len(names) == 1 else None
    if wanted is None:
        if only is not None:
            return only
        cause = f"has several recordings; choose one of {_list(names)}"
    elif _plain(wanted) in names:
        return _plain(wanted)
    else:
        stem, stems = _stem(wanted), {name: _stem(name) for name in names}
        found = (
            [name for name in names if stems[name] == stem]
            or [name for name in names if stems[name].casefold() == stem.casefold()]
            # Corpora name a meeting's microphones `ES2002a.Mix-Headset.wav`, and so on.
            or [name for name in names if re.match(rf"{re.escape(stems[name])}\.\D", stem)]
        )
        if len(found) == 1:
            return found[0]
        if only is not None and (only.lower() in _PLACEHOLDERS or _stem(path.stem) == stem):
            return only
        cause = (
            f"has no recording {wanted!r}, only {_list(names)}; "
            "if one of those is this recording, name it"
        )
    raise FormatError(f"{path}: {cause}", code="no_such_recording", option="recording")


def _stem(name: str) -> str:
    """A file's name without its folders or audio extension, and with `_` for each space."""
    name = re.split(r"[/\\]", _plain(name).replace(" ", "_"))[-1]
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in AUDIO_SUFFIXES else name


def _textgrid_turns(path: Path, grid: list[Tier], speaker: str | None) -> list[Turn]:
    """Speakers are either the tiers, with any text marking speech, or the texts of one tier."""
    tiers: dict[str, list[Turn]] = {}
    for name, intervals in grid:
        if turns := [Turn(start, end, _plain(text)) for start, end, text in intervals if text]:
            name = _plain(name)
            tiers[f"{name}_{len(tiers) + 1}" if name in tiers else name] = turns
    texts = {name: {turn.speaker for turn in tier} for name, tier in tiers.items()}
    by_tier = [turn._replace(speaker=name) for name, tier in tiers.items() for turn in tier]
    if speaker is None or not tiers:
        if len(tiers) != 1:
            return by_tier
        # A lone tier with several texts may hold sentences or people, and only the user knows.
        ((name, tier),) = tiers.items()
        return tier if len(texts[name]) == 1 else tier + by_tier
    if speaker in tiers:
        annotations = _annotations(tiers, speaker)
        return [turn for turn in by_tier if turn.speaker not in annotations]
    holders = [name for name in tiers if speaker in texts[name]]
    if len(holders) > 1:
        raise _several_speakers(
            f"{path}: {speaker!r} is in several tiers; choose one of {_list(holders)}"
        )
    if not holders:
        raise _no_speaker(
            f"{path}: has no speaker {speaker!r}; its tiers are {_list(tiers)}; "
            f"texts: {_list(set().union(*texts.values()))}"
        )
    return tiers[holders[0]]


def _annotations(tiers: dict[str, list[Turn]], speaker: str) -> set[str]:
    """The tiers that describe the speaker's own speech, such as words or phones.

    They are those that lie wholly within the speaker's turns and fill most of them, which another
    person's interjections do not.
    """
    spans = {name: merge_spans(turn[:2] for turn in tier) for name, tier in tiers.items()}
    own = spans.pop(speaker)
    return {
        name
        for name, each in spans.items()
        if not subtract(each, own) and total_length(each) > total_length(own) / 2
    }
