"""Lhotse's manifests: cuts, supervisions and recordings. It counts channels from 0."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from earwitness.audio.source import Source
from earwitness.corpus.cells import time_span
from earwitness.corpus.entries import Entry
from earwitness.corpus.json_lines import Object, as_number, as_text, read_objects
from earwitness.corpus.kaldi import parse_source
from earwitness.corpus.lines import read_lines
from earwitness.corpus.manifest import MANIFEST

_ROUNDING = 0.001  # seconds by which a stretch may fall short and still be the whole file


def is_lhotse(fields: Object) -> bool:
    keys = fields.keys() & {"sources", "supervisions", "tracks", "recording_id"}
    return bool(keys) and "path" not in MANIFEST.roles(list(fields))


def recordings_beside(path: Path) -> dict[str, Object]:
    """The recordings that a manifest of supervisions refers to, by their ids."""
    beside = path.with_name(path.name.replace("supervisions", "recordings"))
    if beside == path or not beside.is_file():
        name = "recordings.jsonl" if beside == path else beside.name
        raise ValueError(
            f"lhotse's supervisions name no audio; keep the recordings beside them, as {name}, "
            "or give a manifest of cuts"
        )
    return {as_text(each.get("id")): each for _, each in read_objects(beside, read_lines(beside))}


def entries(
    line: int, fields: Object, recordings: Callable[[], Mapping[str, Object]]
) -> Iterator[Entry]:
    """A recording, a supervision, or each supervision of a cut.

    A cut with one supervision or none keeps its own id.
    """
    if "sources" in fields:
        yield Entry(line, _source(fields, None), as_text(fields.get("id")))
    elif "recording_id" in fields:
        if (id := as_text(fields["recording_id"])) not in recordings():
            raise ValueError(f"the recording {id!r} is not in the manifest of recordings")
        yield _supervised(line, recordings()[id], fields, 0, math.inf)
    elif isinstance(recording := fields.get("recording"), dict):
        start = as_number(fields.get("start", 0))
        end = start + as_number(fields.get("duration"))
        parts = _objects(fields, "supervisions") or [{"duration": end - start}]
        for part in parts:
            own = {"id": fields.get("id")} if len(parts) == 1 else {}
            part = {"channel": fields.get("channel"), **part, **own}
            yield _supervised(line, recording, part, start, end)
    else:
        raise ValueError("is a mixed or padded cut, or has no recording; save its audio to a file")


def channel_number(value: object) -> int:
    text = as_text(value).removesuffix(".0")
    if not (text.isdecimal() and len(text) < 5):
        raise ValueError(f"{value!r} is not a channel, counted from 0")
    return int(text)


def _supervised(line: int, recording: Object, part: Object, first: float, last: float) -> Entry:
    """A supervision, whose times count from `first` and which may reach outside its cut."""
    start = first + as_number(part.get("start", 0))
    start, end = max(start, first), min(start + as_number(part.get("duration")), last)
    length = as_number(recording["duration"]) if "duration" in recording else math.inf
    if start == 0 and end >= length - _ROUNDING:
        end = math.inf
    source = replace(_source(recording, part.get("channel")), spans=time_span(start, end))
    id, speaker, sex, text = (as_text(part.get(k)) for k in ("id", "speaker", "gender", "text"))
    session = as_text(recording.get("id")) if source.spans else ""
    return Entry(line, source, id, speaker, sex, session, text)


def _source(recording: Object, channel: object) -> Source:
    """The file that holds a recording's channel, or all of its channels."""
    for transform in _objects(recording, "transforms"):
        if (name := transform.get("name")) != "Resample":
            raise ValueError(f"the transform {name!r} is not applied; save its output to a file")
    wanted = _channels(channel)
    sources = [
        each
        for each in _objects(recording, "sources")
        if set(wanted) <= set(_channels(each.get("channels", 0)))
    ]
    if len(sources) != 1:
        raise ValueError("expected exactly one file with this audio; give cuts of one channel")
    kind, text = as_text(sources[0].get("type")).strip().lower(), as_text(sources[0].get("source"))
    if kind not in ("file", "command"):
        raise ValueError(f"audio of the type {kind!r} is not read; save it to a file")
    source = parse_source(text.rstrip("| ") + "|" if kind == "command" else text)
    held = _channels(sources[0].get("channels", 0))
    if len(wanted) == 1 and len(held) > 1:
        return replace(source, channel=held.index(wanted[0]) + 1)
    return source


def _channels(value: object) -> list[int]:
    listed = value if isinstance(value, list) else [] if value is None else [value]
    return list(map(channel_number, listed))


def _objects(fields: Object, key: str) -> list[Object]:
    value = fields.get(key) or []
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError(f"{key!r} must be a list of objects")
    return value
