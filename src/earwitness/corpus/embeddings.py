"""Speaker embeddings, ours and other tools': NPZ files, and Kaldi's archives and script files.

An archive is a run of `id `, then either `[ 1 2 3 ]` as text, or `\\0B`, a type such as `FV `, each
size as the byte 4 and an int32, and the numbers. Kaldi's own readers also run commands that are
named in place of files, so they are not used.
"""

import io
import re
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.base.errors import FormatError
from earwitness.base.files import atomic_write
from earwitness.base.outputs import EMBEDDINGS
from earwitness.base.types import Floats, PathLike
from earwitness.corpus.lines import composed, has_content, line_error, read_lines, unreadable
from earwitness.corpus.paths import base_folder

SUFFIXES = (".npz", ".ark", ".scp")

_ID = re.compile(rb"\s*+(?:\xef\xbb\xbf)?([^\s\0]++)[ \t]")
_BINARY = re.compile(rb"\0B([FD])(?:V |M \x04\x01\0\0\0)\x04(.{4})", re.DOTALL)  # or one row
_TEXT = re.compile(rb"\s*+\[\s*+([^\]\n]*+)\s*+\]")
_PLACE = re.compile(r"(\S+)\s+(.+):(\d{1,18})")


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A vector for each of some recordings. They can identify people, and so are personal data.

    Attributes:
        vectors: (ids, dimensions), as float32.
        network: What made them, if that is known.
    """

    ids: tuple[str, ...]
    vectors: Floats = field(repr=False)
    network: str | None = None

    def __post_init__(self) -> None:
        ids = tuple(composed(str(id)) for id in self.ids)
        with np.errstate(over="ignore"):
            vectors = np.asarray(self.vectors, np.float32)
        vars(self).update(ids=ids, vectors=vectors)
        if vectors.ndim != 2 or len(vectors) != len(ids) or not vectors.size:
            raise FormatError(
                f"there are {len(ids):,} ids and vectors of shape {vectors.shape}; "
                "give one row for each id"
            )
        if len(set(ids)) < len(ids):
            raise FormatError(f"{Counter(ids).most_common(1)[0][0]!r} has two vectors; keep one")

    def save(self, path: PathLike) -> None:
        """Write a Kaldi archive if the name ends in `.ark`, or else NPZ, for its owner alone."""
        check_ids(path, self.ids)
        with atomic_write(path, EMBEDDINGS, mode=0o600) as file:
            if _is_archive(path):
                start = b" \0BFV \x04" + struct.pack("<i", self.vectors.shape[1])
                for id, vector in zip(self.ids, self.vectors.astype("<f4"), strict=True):
                    file.write(id.encode(errors="surrogateescape") + start + vector.tobytes())
            else:
                made: dict[str, Any] = {"network": self.network} if self.network else {}
                np.savez(file, ids=np.array(self.ids), vectors=self.vectors, **made)


def check_ids(path: PathLike, ids: Iterable[str]) -> None:
    """Refuse ids that this file could not hold."""
    if _is_archive(path) and (spaced := next((id for id in ids if id.split() != [id]), None)):
        raise FormatError(f"{path}: a Kaldi archive cannot hold the id {spaced!r}; write an .npz")


def read_embeddings(path: PathLike) -> Embeddings:
    """Read an NPZ file, a Kaldi archive in binary or text, or a `.scp` that points into some."""
    file = Path(path)
    content = list(_scripted(file)) if file.suffix.lower() == ".scp" else _read(file)
    try:
        if isinstance(content, list):
            return _stacked(content)
        is_npz = content.startswith(b"PK\x03\x04")
        return _from_npz(content) if is_npz else _stacked(_archived(content))
    except (FormatError, ValueError) as error:
        raise FormatError(f"{path}: {error}") from error


def _is_archive(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".ark"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def _from_npz(data: bytes) -> Embeddings:
    """`ids` and `vectors`, or else an array for each id."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            arrays = {name: np.asarray(file[name]) for name in file}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError) as error:
        raise ValueError("is not a whole NPZ file; copy it again") from error
    except ValueError as error:
        cause = "is damaged, or holds Python objects, which are never loaded"
        raise ValueError(f"{cause}; save the ids as np.array(ids, dtype=str)") from error
    if arrays.keys() >= {"ids", "vectors"}:
        ids = arrays["ids"].ravel().tolist()
        names = tuple(id.decode() if isinstance(id, bytes) else id for id in ids)
        network = str(arrays["network"]) if "network" in arrays else None
        return Embeddings(names, arrays["vectors"], network)
    if any(each.dtype.kind != "f" or each.squeeze().ndim != 1 for each in arrays.values()):
        some = ", ".join(list(arrays)[:4])
        raise ValueError(f"has the arrays {some}; expected ids and vectors, or one for each id")
    return _stacked((id, vector.ravel()) for id, vector in arrays.items())


def _stacked(rows: Iterable[tuple[str, Floats]]) -> Embeddings:
    pairs = list(rows)
    if not pairs:
        raise ValueError("holds no vectors")
    ids, vectors = zip(*pairs, strict=True)
    for id, vector in pairs:
        if len(vector) != len(vectors[0]):
            raise ValueError(
                f"{id!r} has {len(vector)} numbers, and {ids[0]!r} has {len(vectors[0])}"
            )
    return Embeddings(ids, np.stack(vectors))


def _archived(data: bytes) -> Iterator[tuple[str, Floats]]:
    at, end = 0, len(data.rstrip())
    while at < end:
        if not (key := _ID.match(data, at)):
            raise ValueError("is neither an NPZ file nor a whole Kaldi archive")
        id = key[1].decode(errors="surrogateescape")
        vector, at = _vector(data, key.end(), id)
        yield id, vector


def _vector(data: bytes, at: int, id: str) -> tuple[Floats, int]:
    """The vector that starts at a byte of an archive, and the byte after it."""
    if binary := _BINARY.match(data, at):
        kind = np.dtype("<f4" if binary[1] == b"F" else "<f8")
        count = int.from_bytes(binary[2], "little")
        if (end := binary.end() + count * kind.itemsize) > len(data):
            raise ValueError(f"ends within the vector of {id!r}; copy it again")
        return np.frombuffer(data, kind, count, binary.end()), end
    if text := _TEXT.match(data, at):
        return np.array(text[1].decode().split(), float), text.end()
    raise ValueError(f"{id[:80]!r} is not followed by one uncompressed vector, such as [ 0.1 0.2 ]")


def _scripted(path: Path) -> Iterator[tuple[str, Floats]]:
    places = {}
    for number, line in read_lines(path):
        if has_content(line):
            if not (place := _PLACE.fullmatch(line.strip())):
                raise line_error(path, number, "expected `id archive:offset`; no command is run")
            places[number] = place[1], Path(place[2]), int(place[3])
    base, read = base_folder(path.parent, (file for _, file, _ in places.values())), cache(_read)
    for number, (id, file, offset) in places.items():
        try:
            yield id, _vector(read(base / file), offset, id)[0]
        except ValueError as error:
            raise line_error(path, number, f"{file}: {error}") from error
