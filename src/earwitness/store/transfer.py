"""The export file: some of a store's people and its model, in a ZIP archive with checksums."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import IO, cast

from earwitness.base.errors import StoreError
from earwitness.base.files import atomic_write
from earwitness.base.outputs import SPEAKERS, is_stream
from earwitness.base.types import PathLike
from earwitness.model.model import Model
from earwitness.model.voiceprint import Summary
from earwitness.store.entries import Entry
from earwitness.store.people import People, clean, label
from earwitness.store.voiceprints import seal, unseal

FORMAT, VERSION = "earwitness-speakers", 1
_HEADER, _MODEL = "speakers.json", "model.ewm"


def write_export(path: PathLike, people: People, chosen: Sequence[int]) -> None:
    listed = [
        {
            "name": people.name(person),
            "recordings": [
                {"digest": digest, "added": added, "audio": kept}
                for digest, added, kept in people.listing(person)
            ],
        }
        for person in chosen
    ]
    header = {"format": FORMAT, "version": VERSION, "networks": people.networks(), "people": listed}
    (model,) = people.database.execute("SELECT file FROM model").fetchone()
    with atomic_write(path, SPEAKERS, mode=0o600) as file:
        if not is_stream(Path(path)):
            Path(file.name).chmod(0o600)  # even if the file that it replaces was open to others
        # Given no way to seek, `zipfile` writes what a pipe or an appended file can take too.
        forwards = cast(IO[bytes], SimpleNamespace(write=file.write, flush=file.flush))
        with zipfile.ZipFile(forwards, "w") as archive:
            archive.writestr(_HEADER, json.dumps(header, indent=2))
            archive.writestr(_MODEL, model)
            for number, person in enumerate(chosen):
                for entry in people.entries(person):
                    archive.writestr(f"{number}/{entry.digest}.voiceprint", seal(entry.summary))
                    if entry.audio is not None:
                        archive.writestr(f"{number}/{entry.digest}.flac", entry.audio)


@dataclass(frozen=True)
class Export:
    """An open export file.

    Attributes:
        listings: By name, each recording's digest, date and whether it has audio.
    """

    path: PathLike
    archive: zipfile.ZipFile
    model: Model
    networks: dict[str, str]
    listings: dict[str, list[tuple[str, str | None, bool]]]

    def find(self, name: str) -> str:
        for known in self.listings:
            if known.casefold() == clean(name).casefold():
                return known
        raise StoreError(f"{self.path}: holds nobody called {name!r}", code="unknown_name")

    def entries(self, name: str) -> Iterator[Entry]:
        number = list(self.listings).index(name)
        for digest, added, kept in self.listings[name]:
            with _reading(self.path):
                data = self.archive.read(f"{number}/{digest}.voiceprint")
                audio = self.archive.read(f"{number}/{digest}.flac") if kept else None
            yield Entry(digest, unseal(data, Summary, name)[0], label(name, digest), added, audio)


@contextmanager
def open_export(path: PathLike) -> Iterator[Export]:
    with _reading(path):
        archive = zipfile.ZipFile(path)
    with archive:
        with _reading(path):
            header = json.loads(archive.read(_HEADER))
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > VERSION:
                raise StoreError(
                    f"{path}: has export format {header['version']}, and this Earwitness reads up "
                    f"to {VERSION}; upgrade Earwitness",
                    code="bad_export",
                )
            listings = {
                clean(person["name"]): [
                    (str(each["digest"]), each["added"] and str(each["added"]), bool(each["audio"]))
                    for each in person["recordings"]
                ]
                for person in header["people"]
            }
            if len(listings) != len(header["people"]) or not all(listings.values()):
                raise ValueError("a person is listed twice, or without recordings")
            networks = {system: str(place) for system, place in header["networks"].items()}
            model = Model.from_bytes(archive.read(_MODEL), f"the model in {path}")
        yield Export(path, archive, model, networks, listings)


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"{path}: cannot be read ({error.strerror})", code="bad_export") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise StoreError(
            f"{path}: is damaged, or is not an export of speakers", code="bad_export"
        ) from error
