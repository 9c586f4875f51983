"""Bringing the index up to date with some recordings, at the cost of only what has changed."""

import hashlib
import json
import logging
import os
import stat
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from itertools import islice

from earwitness.archive.index import Content, File, Hearing, Index, stamp
from earwitness.archive.prints import packed
from earwitness.audio.source import Source
from earwitness.base.errors import AudioError
from earwitness.base.progress import track
from earwitness.engine import Engine
from earwitness.model.backend import Backend
from earwitness.model.listener import Listener
from earwitness.parallel.workers import start_workers
from earwitness.parallel.workspace import open_workspace
from earwitness.voices.diarization import Voice

_log = logging.getLogger(__name__)

_HASHES_AT_ONCE = 200  # in one transaction, so that a stop loses little
_PASSING = ("file_not_found", "file_unreadable")  # causes that are not in the file's bytes


def take_in(
    index: Index,
    engine: Engine,
    sources: Sequence[Source],
    jobs: int | None,
    scheduler: str | None,
    *,
    forget: bool = True,
) -> list[Hearing | str]:
    """Each recording's voices, or the cause of its having none.

    With `forget`, the index drops every file that is gone, once those that moved here are known.
    """
    paths = [str(each.path.absolute()) if each.data is None else "" for each in sources]
    files = _identify(index, list(dict.fromkeys(filter(None, paths))), jobs)
    if forget:
        _forget(index, files)
    contents: list[Content | str] = []
    for source, path in zip(sources, paths, strict=True):
        # Audio in memory is in no file, so the next call forgets it.
        file = files[path] if path else File("", hashlib.sha256(source.data or b"").hexdigest())
        contents.append(file if isinstance(file, str) else Content(file.hash, part_of(source)))
    wanted = {c: s for c, s in zip(contents, sources, strict=True) if isinstance(c, Content)}
    known: dict[Content, Hearing | str | None] = {each: index.hearing(each) for each in wanted}
    if new := [content for content, hearing in known.items() if hearing is None]:
        if len(new) > 1:
            _log.info("Analysing %d recordings; their voiceprints go to %s", len(new), index.path)
        with open_workspace(jobs, scheduler) as space:
            listen = partial(_hear, engine.listener, engine.backend)
            results = space.workers.map(listen, (wanted[content] for content in new))
            for heard, content in zip(track(results, "Analysing", len(new)), new, strict=True):
                if isinstance(heard, tuple) and heard[0] in _PASSING:
                    known[content] = heard[1]
                else:
                    index.add(content, heard[1] if isinstance(heard, tuple) else heard)
                    known[content] = index.hearing(content)
    outcomes: list[Hearing | str] = []
    for each in contents:
        if (found := each if isinstance(each, str) else known[each]) is None:
            raise index.changed()
        outcomes.append(found if isinstance(found, str) else found.refusal or found)
    return outcomes


def _identify(index: Index, paths: Sequence[str], jobs: int | None) -> dict[str, File | str]:
    """Each file's hash, or why it cannot be read."""
    known, found, stale = index.files(), dict[str, File | str](), []
    for path in paths:
        if path in known and known[path].stamp == _stamp(path):
            found[path] = known[path]
        else:
            stale.append(path)
    with start_workers(jobs) as workers:
        results = zip(track(workers.map(_hash, stale), "Reading", len(stale)), stale, strict=True)
        while batch := {path: file for file, path in islice(results, _HASHES_AT_ONCE)}:
            index.update_files({p: file for p, file in batch.items() if isinstance(file, File)})
            found |= batch
    return found


def _forget(index: Index, found: dict[str, File | str]) -> None:
    known = index.files()

    def is_gone(path: str) -> bool:
        if path in found:
            return isinstance(found[path], str)
        return _stamp(path).split()[:2] != known[path].stamp.split()[:2]

    if gone := list(filter(is_gone, known)):
        index.update_files({}, gone)
    index.forget_orphans()


def _stamp(path: str) -> str:
    try:
        return stamp(os.stat(path))  # noqa: PTH116, as pathlib would triple the time
    except OSError, ValueError:
        return ""


def _hash(path: str) -> File | str:
    try:
        if not stat.S_ISREG((status := os.stat(path)).st_mode):  # noqa: PTH116
            return "is not an ordinary file"
        with open(path, "rb") as file:  # noqa: PTH123
            return File(stamp(status), hashlib.file_digest(file, "sha256").hexdigest())
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    except ValueError:
        return "is not a possible name for a file"


def part_of(source: Source) -> str:
    """All but the file's bytes that decides what is heard. An extension may give the encoding."""
    chosen = (field.name for field in fields(source) if field.name not in ("path", "data"))
    return json.dumps([source.path.suffix.lower(), *(getattr(source, name) for name in chosen)])


def _hear(
    listener: Listener, backend: Backend, source: Source
) -> list[tuple[Voice, bytes, bytes]] | tuple[str, str]:
    """What the index keeps of each voice, or a refusal's code and its cause without the name."""
    try:
        heard = listener.hear(source)
    except AudioError as error:
        return error.code, str(error).removeprefix(f"{source}: ").removeprefix(f"{source.path}: ")
    return [
        (each.voice, *packed(backend, backend.enrol([each.summary]), backend.probe(each.summary)))
        for each in heard
    ]
