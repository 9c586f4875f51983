"""The export file: some of a store's people and its model, in a ZIP archive with checksums."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import IO, cast

from earwitness.base.errors import StoreError
from earwitness.base.files import atomic_write
from earwitness.base.outputs import SPEAKERS, is_stream
from earwitness.base.progress import track
from earwitness.base.types import PathLike
from earwitness.model.file import DAMAGE
from earwitness.model.model import Model
from earwitness.store.admission import admit
from earwitness.store.binding import Binding
from earwitness.store.entries import Entry, hear_again, reads
from earwitness.store.names import clean
from earwitness.store.people import People, Person, stored_entry
from earwitness.store.upgrade import listed

FORMAT, VERSION = "earwitness-speakers", 1
_HEADER, _MODEL = "speakers.json", "model.ewm"


def export_people(binding: Binding, path: PathLike, names: Sequence[str]) -> list[str]:
    setup = binding.setup()
    with binding.people(setup) as people:
        chosen = list(dict.fromkeys(map(people.find, names))) or people.everybody()
        _write(path, people, chosen, setup.networks or {})
        return [people.name(person) for person in chosen]


def import_people(
    binding: Binding, path: PathLike, names: Sequence[str], *, force: bool
) -> list[Person]:
    with _open(path) as export:
        chosen = list(dict.fromkeys(map(export.find, names)) or export.listings)
        setup = binding.setup(create=True, default=export.model)
        networks: Mapping[str, str | None] = export.networks if setup.networks is None else {}
        engine, backend, added = None, setup.model.backend, []
        if not reads(setup.model.extractor, export.model.extractor):
            if lacking := [n for n in chosen if not all(row[2] for row in export.listings[n])]:
                raise StoreError(
                    f"{path}: was made with another extractor than {binding.path}, and lacks the "
                    f"audio of {listed(lacking)}; enrol them again, or import into a new store",
                    code="must_enrol_again",
                )
            engine = binding.engine(setup, binding.asked)
            networks = engine.networks
        elif binding.neural is not None:
            networks = binding.engine(setup, binding.asked).networks
        with binding.people(setup, write=True, create=True) as people:
            for name in track(chosen, "Importing", len(chosen)):
                entries = list(export.entries(name))
                if engine is not None:
                    entries = [hear_again(engine.extractor, entry) for entry in entries]
                added.append(admit(people, backend, name, entries, force=force, vouched=True))
            people.remember(networks)
    return [person for person in added if person]


def _write(
    path: PathLike, people: People, chosen: Sequence[int], networks: Mapping[str, str | None]
) -> None:
    everyone = [
        {
            "name": people.name(person),
            "recordings": [
                {"digest": digest, "added": added, "audio": kept}
                for digest, added, kept in people.listing(person)
            ],
        }
        for person in chosen
    ]
    header = {"format": FORMAT, "version": VERSION, "networks": networks, "people": everyone}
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
                    archive.writestr(f"{number}/{entry.digest}.voiceprint", entry.voiceprint)
                    if entry.audio is not None:
                        archive.writestr(f"{number}/{entry.digest}.flac", entry.audio)


@dataclass(frozen=True)
class _Export:
    """An open export file.

    Attributes:
        listings: By name, each recording's digest, date and whether it has audio.
    """

    path: PathLike
    archive: zipfile.ZipFile
    model: Model
    networks: dict[str, str | None]
    listings: dict[str, list[tuple[str, str | None, bool]]]

    def find(self, name: str) -> str:
        for known in self.listings:
            if known.casefold() == clean(name).casefold():
                return known
        raise StoreError(f"{self.path}: holds nobody called {name!r}", code="unknown_name")

    def entries(self, name: str) -> Iterator[Entry]:
        number = self._numbers[name]
        for digest, added, kept in self.listings[name]:
            with _reading(self.path):
                data = self.archive.read(f"{number}/{digest}.voiceprint")
                audio = self.archive.read(f"{number}/{digest}.flac") if kept else None
            yield stored_entry(name, digest, data, added, audio)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.listings)}


@contextmanager
def _open(path: PathLike) -> Iterator[_Export]:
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
            networks = {
                system: place and str(place) for system, place in header["networks"].items()
            }
            model = Model.from_bytes(archive.read(_MODEL), f"the model in {path}")
        yield _Export(path, archive, model, networks, listings)


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"{path}: cannot be read ({error.strerror})", code="bad_export") from error
    except DAMAGE as error:
        raise StoreError(
            f"{path}: is damaged, or is not an export of speakers", code="bad_export"
        ) from error
