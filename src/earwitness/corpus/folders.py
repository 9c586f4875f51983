"""Folders of audio: `speaker/[session/]file`, or files with no labels."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from earwitness.audio.source import Source
from earwitness.audio.suffixes import AUDIO_SUFFIXES
from earwitness.corpus.headers import is_audio
from earwitness.corpus.kaldi import read_sexes
from earwitness.corpus.recording import Recording, without_suffix

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
# What lies beside audio in bulk, and is not worth opening.
_NOT_AUDIO = re.compile(
    r"\.(txt|lab|phn|wrd|textgrid|rttm|ctm|stm|srt|vtt|csv|tsv|jsonl?|xml|eaf|md|pdf|npy|npz|pt"
    r"|ark|scp|htk|mfc|jpe?g|png|gz|zip|tar)",
    re.IGNORECASE,
)


def audio_files(
    folder: Path, above: tuple[Path, ...] = (), unreadable: Callable[[OSError], None] | None = None
) -> Iterator[Path]:
    """The audio under a folder in order of name, through links but not round their loops.

    A folder that cannot be read raises an error, or is passed over once `unreadable` is told.
    """
    real = folder.resolve()
    if real in above:
        return
    try:
        entries = [(entry, entry.is_dir()) for entry in sorted(folder.iterdir())]
    except OSError as error:
        if unreadable is None:
            raise
        unreadable(error)
        return
    for entry, is_folder in entries:
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if is_folder:
            yield from audio_files(entry, (*above, real), unreadable)
        elif _is_recording(entry):
            yield entry


def _is_recording(file: Path) -> bool:
    """Audio is decoded by its content, so an unknown extension does not rule a file out."""
    if file.suffix.lower() in AUDIO_SUFFIXES:
        return True
    return not _NOT_AUDIO.fullmatch(file.suffix) and is_audio(file)


def read_folders(root: Path, files: list[Path]) -> list[Recording]:
    """A recording's id is its path from the speaker's folder on, without the extension."""
    paths = [file.relative_to(root).parts for file in files]
    # A lone folder above speaker/session/file, such as VoxCeleb's wav/, is not a speaker.
    while all(len(path) > 3 and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    names = ["/".join(path) for path in paths]
    stems = Counter(map(without_suffix, names))
    sexes, conditions = read_sexes(root), _common_folders(paths)
    return [
        Recording(
            without_suffix(name) if stems[without_suffix(name)] == 1 else name,
            Source(file),
            speaker=path[0] if len(path) > 1 else None,
            sex=sexes.get(path[0]),
            session="/".join(path[:2]) if len(path) > 2 else None,
            condition=path[1] if len(path) > 2 and path[1].casefold() in conditions else None,
        )
        for file, path, name in zip(files, paths, names, strict=True)
    ]


def _common_folders(paths: list[tuple[str, ...]]) -> set[str]:
    """The names that several speakers give to a folder, which so name a kind of recording."""
    folders = {(path[0], path[1].casefold()) for path in paths if len(path) > 2}
    return {name for name, count in Counter(name for _, name in folders).items() if count > 1}
