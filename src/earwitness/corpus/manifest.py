"""Manifests with one recording a row: CSV and TSV tables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from earwitness.corpus.cells import parse_channel
from earwitness.corpus.entries import Entry, at_line
from earwitness.corpus.kaldi import parse_source
from earwitness.corpus.lines import Line, from_cell
from earwitness.corpus.schema import Schema
from earwitness.corpus.table import Table
from earwitness.corpus.times import TimeColumns

MANIFEST = Schema(
    expected="a header that names the columns, such as `path,speaker`",
    headings={
        "path": "path filepath audiopath audiofilepath wavpath audiofile file filename audio wav",
        "id": "id utteranceid uttid utterance utt recordingid",
        "speaker": "speaker speakerid spk spkid speakername talker person clientid",
        "sex": "sex gender",
        "session": "session sessionid chapter chapterid",
        "text": "text transcript transcription sentence wrd",
        "condition": "condition recordingcondition",
        "channel": "channel side",
    },
    required=("path",),
)
_DATA_ROOT = re.compile(r"^(\$data_root|\{data_root\})[/\\]")  # SpeechBrain's


def table_entries(path: Path, lines: Iterator[Line]) -> Iterator[Entry]:
    """An entry for each row of a table."""
    table = Table(path, MANIFEST, lines=lines)
    rows = [(table.line(row), cells) for row, cells in enumerate(table.rows)]
    with at_line(path, table.layout.start):
        times = TimeColumns.of(table.layout.header or (), [cells for _, cells in rows])
    for line, cells in rows:
        with at_line(path, line):
            yield row_entry(line, cells, table.roles, times)


def row_entry(
    line: int, cells: Sequence[str], roles: Mapping[str, int], times: TimeColumns
) -> Entry:
    """The entry in a row whose columns have the `roles` of `MANIFEST`."""
    record = {role: from_cell(cells[column]) for role, column in roles.items()}
    # The file system wants the path as it is spelt.
    source = parse_source(_DATA_ROOT.sub("", cells[roles["path"]].strip()))
    channel = parse_channel(record.get("channel", "")) or source.channel
    source = replace(source, channel=channel, spans=() if times.need_rate else times.spans(cells))
    id, speaker, sex, session, text = (
        record.get(role, "") for role in ("id", "speaker", "sex", "session", "text")
    )
    spans_at = partial(times.spans, cells) if times.need_rate else None
    return Entry(
        line, source, id, speaker, sex, session, text, spans_at, record.get("condition", "")
    )
