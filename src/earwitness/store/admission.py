"""Adding recordings to a person, without weakening them."""

import logging
from collections.abc import Collection, Sequence

from earwitness.base.errors import StoreError
from earwitness.model.backend import Backend
from earwitness.model.pooled import facing, pool
from earwitness.model.voiceprint import Summary
from earwitness.store.entries import Entry
from earwitness.store.people import People, Person
from earwitness.store.voiceprints import require_sound
from earwitness.verdict import judge
from earwitness.wording import ratio_text

_log = logging.getLogger(__name__)

_GROUPS = 8  # a new person's recordings are checked in so many groups, each against the rest


def admit(
    people: People,
    backend: Backend,
    name: str,
    entries: Sequence[Entry],
    *,
    force: bool,
    needed: Collection[str] = (),
    vouched: bool = False,
    set_aside: list[StoreError] | None = None,
) -> Person | None:
    """Add entries to a person, who may be new. None if nobody is left to add.

    Args:
        force: Add them even if they are another voice, or lack a network that the person has.
        needed: The systems that a new person must have.
        vouched: Whether the entries were already accepted as one person's, in another store.
        set_aside: If given, another voice's refusal goes here, and the other entries are added.
    """
    person, fresh = people.find_or_add(name), {entry.digest: entry for entry in entries}
    had = [digest for digest, *_ in people.listing(person)]
    # Enrolling the same audio again replaces its summary, which also mends a damaged one.
    others = [people.summary(person, digest) for digest in had if digest not in fresh]
    known = others + [fresh[digest].summary for digest in had if digest in fresh]
    new = [entry for digest, entry in fresh.items() if digest not in had]
    if not force:
        _require_systems(
            backend, name, entries, _systems(people, backend, person, others) if had else needed
        )
        for entry, llr in [] if vouched and not had else _other_voices(backend, name, known, new):
            refusal = StoreError(
                f"{entry.label}: sounds like another person than the other recordings of "
                f"{name!r} (likelihood ratio {ratio_text(llr)}); force it if it is theirs",
                code="different_voice",
                option="force",
            )
            if set_aside is None:
                raise refusal
            set_aside.append(refusal)
            del fresh[entry.digest]
    if not had and not fresh:
        people.remove(person)
        return None
    for entry in fresh.values():
        people.put(person, entry)
    result = people.pool(person, backend)
    was_wide = new and known and pool(backend, known)[-1].band == "full"
    if was_wide and people.pooled(person, backend)[-1].band != "full":
        _log.warning(
            "%r is now compared in the telephone band, as nearly all their speech is in it", name
        )
    return result


def _systems(people: People, backend: Backend, person: int, others: Sequence[Summary]) -> set[str]:
    """The systems that a person has now."""
    try:
        return set(people.pooled(person, backend)[0].parts["telephone"])
    except StoreError:  # it is about to be made again
        return set(others[0].parts["telephone"]) if others else set()


def _require_systems(
    backend: Backend, name: str, entries: Sequence[Entry], needed: Collection[str]
) -> None:
    for system in backend.branches["telephone"].scorers:
        if system in needed and any(system not in e.summary.parts["telephone"] for e in entries):
            raise StoreError(
                f"without the network of the store's {system} system, {name!r} would be "
                "recognised less well; give that network, or force it",
                code="missing_network",
                option="neural",
            )


def _other_voices(
    backend: Backend, name: str, known: Sequence[Summary], new: Sequence[Entry]
) -> list[tuple[Entry, float]]:
    """The new entries that are *different* from the known, or if none are known, from the rest."""

    def different(tested: Sequence[Entry], rest: Sequence[Summary]) -> list[tuple[Entry, float]]:
        pooled, found = pool(backend, rest), []
        for entry in tested:
            probe = backend.probe(entry.summary)
            verdict = judge(backend, facing(pooled, probe), probe, {})
            require_sound(name, [verdict])
            if verdict.decision == "different":
                found.append((entry, verdict.llr))
        return found

    if known and new:
        return different(new, known)
    refused: list[tuple[Entry, float]] = []
    while len(new) > 1:
        found = []
        for first in range(min(_GROUPS, len(new))):
            rest = [each.summary for index, each in enumerate(new) if index % _GROUPS != first]
            found += different(new[first::_GROUPS], rest)
        if not found:
            break
        if len(new) == 2:  # nothing says which of them is the person
            return refused + [(entry, found[0][1]) for entry in reversed(new)]
        # One stranger can make the others look different too, so only the worst goes each time.
        refused.append(worst := min(found, key=lambda each: each[1]))
        new = [entry for entry in new if entry is not worst[0]]
    return refused
