"""Kaldi data directories."""

import math
import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from earwitness.audio.source import Source
from earwitness.base.errors import FormatError
from earwitness.base.types import Sex
from earwitness.corpus.cells import parse_name, parse_sex, time_span
from earwitness.corpus.lines import has_content, line_error, read_lines
from earwitness.corpus.paths import base_folder
from earwitness.corpus.recording import Recording
from earwitness.corpus.table import parse_number

# Commands that change only the container, coding or rate of one file, or pick one of its
# channels. Each comes with the number that it gives the first channel.
_FILE = r"(?P<file>[^-\s|]\S*)"
_CHANNEL = r"(?P<channel>\d)"
_FFMPEG_QUIET = r"-(v|loglevel|threads) \S+|-(nostdin|nostats|hide_banner|y|vn)"
# Before the file, `-r` and the types without a header would change what its samples mean.
_SOX_INPUT = (
    r" -[qGDR]| -V\d?| --no-dither| -t ?(wav|wavpcm|sph|nist|flac|mp3|ogg|vorbis|opus|aiff|au)"
    r"| -c ?\d| -b ?\d+| -e ?[a-z][a-z-]*"
)
_CONVERSIONS = {
    "cat": (rf" {_FILE}", 1),
    "sph2pipe": (rf"( -f \w+| -[pua]| -c ?{_CHANNEL})* {_FILE}", 1),
    "flac": (rf"( -[cdsf]+| --(decode|stdout|silent|totally-silent))* {_FILE}( -[cds]+)*", 1),
    "sox": (
        rf"({_SOX_INPUT})* {_FILE}( -[trbec] ?\w[\w.-]*| -[GDRL])* -"
        rf"( remix {_CHANNEL}| rate( -\w)? [\d.]+k?| channels 1| dither)*",
        1,
    ),
    "ffmpeg": (
        rf"( ({_FFMPEG_QUIET}))* -i {_FILE}( ({_FFMPEG_QUIET})| -(f|ar|ac|ab|acodec|c:a) \w+"
        rf"| (-map_channel 0\.0\.|-af pan=(mono|1c)\|c0=c){_CHANNEL})* (-|pipe:1?)",
        0,
    ),
}


def read_kaldi(folder: Path) -> list[Recording]:
    """The utterances of `segments`, or without that file the recordings of `wav.scp`."""
    sources = _read_map(folder / "wav.scp", parse_source)
    base = base_folder(folder, (source.path for source in sources.values()))
    sources = {id: replace(source, path=base / source.path) for id, source in sources.items()}
    sessions: dict[str, str] = {}
    if (folder / "segments").exists():
        files = sources
        segments = _read_map(folder / "segments", lambda entry: _segment(files, entry))
        sessions = {id: file for id, (file, _) in segments.items()}
        sources = {id: source for id, (_, source) in segments.items()}
    sessions |= _read_map(folder / "utt2session", parse_name)
    speakers = _read_map(folder / "utt2spk", parse_name)
    if speakers and (lost := next((id for id in sources if id not in speakers), None)):
        raise FormatError(
            f"{folder / 'utt2spk'}: has no line for {lost!r}; add its speaker",
            code="missing_speaker",
        )
    sexes = read_sexes(folder)
    texts = _read_map(folder / "text", str)
    conditions = _read_map(folder / "utt2condition", parse_name)
    return [
        Recording(
            id,
            source,
            speakers.get(id),
            sexes.get(speakers.get(id, "")),
            sessions.get(id),
            texts.get(id) or None,
            condition=conditions.get(id),
        )
        for id, source in sources.items()
    ]


def read_sexes(folder: Path) -> dict[str, Sex | None]:
    """Each speaker's sex, if the folder has a `spk2gender`."""
    return _read_map(folder / "spk2gender", parse_sex)


def _read_map[T](path: Path, parse: Callable[[str], T]) -> dict[str, T]:
    """Lines of a key and then a value, which may hold spaces. An absent file has none."""
    entries: dict[str, T] = {}
    for number, line in read_lines(path) if path.exists() else ():
        if has_content(line):
            key, *rest = line.strip().split(None, 1)
            try:
                value = parse("".join(rest))
            except ValueError as error:
                raise line_error(path, number, f"{key}: {error}") from error
            if entries.setdefault(key, value) != value:
                raise line_error(path, number, f"{key!r} is listed twice, differently; keep one")
    return entries


def parse_source(entry: str) -> Source:
    """A path, or a command that ends in `|`, as `wav.scp` holds them."""
    if entry.endswith("|"):
        file, channel = _converted_file(entry[:-1])
    elif re.search(r"\.ark:\d+$", entry):
        raise ValueError("audio inside a Kaldi archive cannot be read; list the audio files")
    else:
        file, channel = re.sub(r"""^(["'])(.+)\1$""", r"\2", entry).replace("\\", "/"), None
    if not file or Path(file) == Path("-"):  # a list must not make us wait for standard input
        raise ValueError("the path is missing")
    return Source(file, channel)


def _converted_file(command: str) -> tuple[str, int | None]:
    """The file and channel that a plain conversion reads. No command is ever run."""
    program, *arguments = shlex.split(command) or [""]
    if conversion := _CONVERSIONS.get(Path(program).name):
        pattern, first_channel = conversion
        # NUL stands in for the spaces within an argument.
        match = re.fullmatch(pattern, "".join(" " + a.replace(" ", "\0") for a in arguments))
        if match and not re.search(r"[$`]", match["file"]):
            channel = match.groupdict().get("channel")
            return match["file"].replace("\0", " "), (
                int(channel) - first_channel + 1 if channel else None
            )
    raise ValueError(
        f"commands are never run, and {' '.join(command.split())!r} is not a plain sph2pipe, "
        "flac, sox or ffmpeg conversion of one file; save its output and list that file"
    )


def _segment(files: dict[str, Source], entry: str) -> tuple[str, Source]:
    fields = entry.split()
    if len(fields) not in (3, 4):
        raise ValueError("expected `utterance recording start end`")
    if fields[0] not in files:
        raise ValueError(f"the recording {fields[0]!r} is not in wav.scp")
    source = files[fields[0]]
    start, end = map(parse_number, fields[1:3])
    if len(fields) == 4 and source.channel is None:
        if not fields[3].isdecimal():
            raise ValueError(f"{fields[3]!r} is not a channel; Kaldi counts them from 0")
        source = replace(source, channel=int(fields[3]) + 1)
    return fields[0], replace(source, spans=time_span(start, math.nan if end == -1 else end))
