"""Reading a corpus, whatever its layout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path

from earwitness.audio.suffixes import AUDIO_SUFFIXES
from earwitness.base.errors import CorpusError, FormatError
from earwitness.base.types import PathLike
from earwitness.corpus import annotations
from earwitness.corpus.entries import recordings_of
from earwitness.corpus.folders import audio_files, read_folders
from earwitness.corpus.json_lines import is_json
from earwitness.corpus.json_manifest import json_entries
from earwitness.corpus.kaldi import read_kaldi
from earwitness.corpus.layout import HEADER_WITHIN
from earwitness.corpus.librispeech import is_librispeech, read_librispeech
from earwitness.corpus.lines import read_lines, unreadable
from earwitness.corpus.manifest import table_entries
from earwitness.corpus.recording import Corpus, Recording
from earwitness.corpus.timit import is_timit, read_timit


def read_corpus(path: PathLike) -> Corpus:
    """Read a Kaldi data directory, LibriSpeech, TIMIT, folders of audio, or a manifest.

    The corpus is named after the last part of its path. Audio is opened only to find the rate of
    times that count samples, and to tell whether a file with an unknown extension is audio.
    """
    place = Path(path).absolute()
    try:
        recordings = tuple(_with_labels(_read(place)))
    except OSError as error:
        raise unreadable(error.filename, error) from error
    if not recordings:
        raise CorpusError(
            f"{path}: holds no recordings; expected audio files or a wav.scp", code="empty_corpus"
        )
    return Corpus(place.resolve().name, recordings)


def _read(place: Path) -> list[Recording]:
    if not place.is_dir():
        if place.suffix.lower() in AUDIO_SUFFIXES:
            raise FormatError(f"{place}: is one recording; a corpus is a folder or a manifest")
        is_scp = place.name == "wav.scp" and place.exists()
        return read_kaldi(place.parent) if is_scp else _read_manifest(place)
    place = place.resolve()
    if (place / "wav.scp").exists():
        return read_kaldi(place)
    files = list(audio_files(place))
    for belongs, read in ((is_librispeech, read_librispeech), (is_timit, read_timit)):
        # A stray file must not turn subsets or dialect regions into speakers.
        members = list(filter(belongs, files))
        if 2 * len(members) > len(files):
            return read(members)
    return read_folders(place, files) if files else []


def _read_manifest(path: Path) -> list[Recording]:
    lines = read_lines(path)
    head = list(islice(lines, HEADER_WITHIN))
    entries = json_entries if any(is_json(line) for _, line in head) else table_entries
    return recordings_of(path, list(entries(path, chain(head, lines))))


def _with_labels(recordings: list[Recording]) -> Iterator[Recording]:
    """Add the label files beside each recording that is a whole file, so that times agree."""

    @cache
    def labels_in(folder: Path) -> dict[str, list[str]]:
        try:
            names = sorted(entry.name for entry in folder.iterdir())
        except OSError, ValueError:  # reported with the recording, when it is opened
            return {}
        labels = defaultdict(list)
        for suffix in annotations.SUFFIXES:
            for name in names:
                if name.lower().endswith(suffix):
                    labels[name[: -len(suffix)]].append(name)
        return labels

    for recording in recordings:
        file = recording.source.path
        names = () if recording.source.spans else labels_in(file.parent).get(file.stem, ())
        yield _labelled(recording, map(file.with_name, names))


def _labelled(recording: Recording, files: Iterable[Path]) -> Recording:
    """With the first file that holds phones. Words stand in for a transcript that it lacks."""
    for file in files:
        try:
            phones, text = annotations.read_annotation(file)
        except FormatError:  # only training needs the labels, and it will report this
            return replace(recording, phones=file)
        if phones:
            return replace(recording, phones=file)
        recording = replace(recording, text=recording.text or text or None)
    return recording
