"""Moving everybody in a store to another model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from earwitness.base.errors import StoreError
from earwitness.base.progress import track
from earwitness.engine import Engine
from earwitness.parallel.workers import start_workers
from earwitness.store.binding import Setup
from earwitness.store.entries import Entry, hear_again
from earwitness.store.people import People

_log = logging.getLogger(__name__)

_NAMED = 20  # most people that a message lists


@dataclass(frozen=True)
class Upgrade:
    """What moving a store to another model takes.

    Attributes:
        people: How many the store holds.
        from_audio: Whether the model has another extractor, and so needs kept audio.
        enrol_again: The people who then have none.
        partly_kept: Those who have it for only some of their recordings.
    """

    people: int
    from_audio: bool
    enrol_again: list[str]
    partly_kept: list[str]


def plan(people: People, *, from_audio: bool) -> Upgrade:
    names = people.names()
    kept = {name: [row[2] for row in people.listing(person)] for person, name in names.items()}
    lacking = sorted(name for name in kept if from_audio and not all(kept[name]))
    partly = [name for name in lacking if any(kept[name])]
    return Upgrade(len(names), from_audio, [n for n in lacking if not any(kept[n])], partly)


def carry_out(people: People, old: Setup, engine: Engine, upgrade: Upgrade, *, force: bool) -> None:
    """Give the store the engine's model. With `force`, recordings that it cannot use are erased."""
    if upgrade.enrol_again or (upgrade.partly_kept and not force):
        lacking = upgrade.enrol_again or upgrade.partly_kept
        remedy = "" if upgrade.enrol_again else ", or force it to erase the recordings without"
        raise StoreError(
            f"{people.path}: is unchanged, since the new model needs audio that was not kept for "
            f"{listed(lacking)}; enrol them again, either keeping the audio or in a new store"
            + remedy,
            code="must_enrol_again",
            option=None if upgrade.enrol_again else "force",
        )

    def renew(entry: Entry) -> Entry:
        lacks = engine.networks.keys() - entry.summary.parts["telephone"].keys()
        again = entry.audio is not None and (upgrade.from_audio or lacks)
        return hear_again(engine.extractor, entry) if again else entry

    with start_workers(engine.jobs) as workers:
        for person in track(people.names(), "Upgrading", upgrade.people):
            for entry in workers.map(renew, people.entries(person)):
                if upgrade.from_audio and entry.audio is None:
                    people.drop(person, entry.digest)
                else:
                    people.put(person, entry)
            people.pool(person, engine.backend)
    if upgrade.from_audio:
        people.database.execute("DELETE FROM networks")
    people.remember(engine.networks)
    model = engine.model
    people.database.execute("UPDATE model SET key = ?, file = ?", (model.key, model.to_bytes()))
    unused = old.model.extractor.networks.keys() - (old.networks or {}).keys()
    before = old.model.backend.branches["telephone"].scorers.keys() - unused
    for system in sorted(before - model.backend.branches["telephone"].scorers.keys()):
        _log.warning("The new model does not use the store's %s system", system)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(repr, names[:_NAMED])) + more
