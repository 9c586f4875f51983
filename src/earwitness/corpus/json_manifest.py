"""Manifests in JSON: NeMo's, WeSpeaker's, SpeechBrain's and lhotse's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from earwitness.audio.source import Spans, merge_spans
from earwitness.corpus import lhotse
from earwitness.corpus.cells import time_span
from earwitness.corpus.entries import Entry, at_line
from earwitness.corpus.json_lines import Object, as_number, as_text, read_objects
from earwitness.corpus.lines import Line
from earwitness.corpus.manifest import MANIFEST, row_entry
from earwitness.corpus.times import TimeColumns

_NO_LABEL = ("infer", "UNK", "-")  # what NeMo's scripts write where nothing is known


def json_entries(path: Path, lines: Iterator[Line]) -> Iterator[Entry]:
    """The entries of each object. Apart from lhotse's, keys are read as a table's headings are."""
    recordings = cache(lambda: lhotse.recordings_beside(path))
    for line, fields in read_objects(path, lines):
        with at_line(path, line):
            if lhotse.is_lhotse(fields):
                yield from lhotse.entries(line, fields, recordings)
            else:
                yield _entry(line, fields)


def _entry(line: int, fields: Object) -> Entry:
    if isinstance(nested := fields.get("wav"), dict):  # SpeechBrain's file, start and stop
        stretch = {f"{key}_sample": nested[key] for key in ("start", "stop") if key in nested}
        fields = {**fields, "wav": nested.get("file"), **stretch}
    keys, cells = tuple(fields), list(map(as_text, fields.values()))
    roles = _roles(keys)
    if "path" not in roles:
        raise ValueError("names no audio file; expected a key such as audio_filepath, wav or path")
    for column in roles.values():
        if isinstance(fields[keys[column]], list | dict):
            raise ValueError(f"{keys[column]!r} must be one value; list each recording by itself")
    entry = row_entry(line, cells, roles, TimeColumns.of(keys, [cells]))
    source = entry.source
    if (vad := fields.get("vad")) is not None:
        source = replace(source, spans=_speech(vad))
    if (selector := as_text(fields.get("channel_selector"))) not in ("", "average"):
        source = replace(source, channel=lhotse.channel_number(selector) + 1)
    speaker, text = ("" if each in _NO_LABEL else each for each in (entry.speaker, entry.text))
    return entry._replace(source=source, speaker=speaker, text=text)


@lru_cache
def _roles(keys: tuple[str, ...]) -> dict[str, int]:
    roles = MANIFEST.roles(keys)
    if "key" in keys:  # WeSpeaker's
        roles.setdefault("id", keys.index("key"))
    if "label" in keys and "audio_filepath" in keys:  # NeMo's
        roles.setdefault("speaker", keys.index("label"))
    return roles


def _speech(vad: object) -> Spans:
    """WeSpeaker's stretches of speech."""
    pairs = vad if isinstance(vad, list) else []
    if not pairs or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise ValueError("'vad' must be a list of [start, end] times, in seconds")
    return merge_spans(span for a, b in pairs for span in time_span(as_number(a), as_number(b)))
