"""Immutable objects that turn into arrays and JSON, and back, without pickle.

Settings, trained parts, summaries and cached features are all `Stored`. Files name a class by its
tag. Tags and field names are part of the formats: changing one needs a new version and a migration.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, cast, dataclass_transform

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from earwitness.base.files import atomic_write

_CLASSES: dict[str, type[Stored]] = {}
_TREE = "json"

LOCAL = {"local": True}
"""Metadata of a field that holds only on this machine, so is in no file and no key."""


@dataclass_transform(frozen_default=True, eq_default=False)
class Stored:
    """Base class that makes each subclass a frozen dataclass which `serialise` can write.

    Fields may hold arrays, numbers, text, None, other `Stored` objects, and tuples or
    text-keyed dicts of those. A class that goes into a model or a store declares a tag, as in
    `class Mixture(Stored, tag="mixture")`. Any other is known by its name, which suits a cache.
    """

    tag: ClassVar[str]

    def __init_subclass__(cls, tag: str | None = None) -> None:
        super().__init_subclass__()
        dataclass(frozen=True, eq=False)(cls)
        cls.tag = tag or f"{cls.__module__}:{cls.__qualname__}"
        known = _CLASSES.setdefault(cls.tag, cls)
        if (known.__module__, known.__qualname__) != (cls.__module__, cls.__qualname__):
            raise TypeError(f"{known.__qualname__} already has the tag {cls.tag!r}")

    @cached_property
    def key(self) -> str:
        """A digest of the content: equal objects have equal keys, in any process."""
        return digest([self.tag, _fields(self)])


class Additive(Stored):
    """Sums, such as sufficient statistics: adding two adds their fields, tuples item by item."""

    def __add__(self, other: Self) -> Self:
        def add(ours: Any, theirs: Any) -> Any:
            return (
                tuple(map(add, ours, theirs, strict=True))
                if isinstance(ours, tuple)
                else ours + theirs
            )

        return type(self)(*add(tuple(_fields(self).values()), tuple(_fields(other).values())))


def digest(value: object) -> str:
    """A short hash of anything that `serialise` accepts."""

    def describe(item: Any) -> object:
        if isinstance(item, np.ndarray):
            return item.dtype.str, item.shape, hashlib.sha256(item.tobytes()).hexdigest()
        return item.key if isinstance(item, Stored) else item.item()

    return hashlib.sha256(json.dumps(value, default=describe).encode()).hexdigest()[:32]


def serialise(value: object, *, compact: bool = False) -> bytes:
    """Pack a value as a safetensors file whose tensor `json` describes the others.

    A `compact` file holds equal arrays once, such as those of a recogniser that systems share.
    """
    arrays: dict[str, NDArray[Any]] = {}
    tree = json.dumps(_describe(value, arrays, compact), separators=(",", ":"))
    return safetensors.numpy.save({**arrays, _TREE: np.frombuffer(tree.encode(), np.uint8)})


def deserialise(data: bytes, migrate: Callable[[Any], Any] = lambda tree: tree) -> Any:
    """Rebuild what `serialise` packed. Only `Stored` classes are ever constructed.

    `migrate` rewrites the JSON first, for data in an earlier format. It may put objects in.
    """
    arrays = safetensors.numpy.load(data)
    return _build(migrate(json.loads(arrays[_TREE].tobytes())), arrays)


def defining_modules() -> list[str]:
    """The package's modules that another process must import to decode what this one can."""
    modules = {stored.__module__ for stored in _CLASSES.values()}
    return sorted(name for name in modules if name.startswith("earwitness."))


def remembered[T](path: Path | None, compute: Callable[[], T]) -> T:
    """The value kept at `path`, computed and written there first if it is missing or damaged."""
    if path is None:
        return compute()
    try:
        return cast(T, deserialise(path.read_bytes()))
    except FileNotFoundError, safetensors.SafetensorError:
        value = compute()
    with atomic_write(path, durable=False) as file:
        file.write(serialise(value))
    return value


# These two are not closures: one that calls itself is a cycle, and would keep the arrays alive.
def _describe(item: Any, arrays: dict[str, NDArray[Any]], compact: bool) -> object:
    def each(entries: dict[str, Any]) -> dict[str, object]:
        return {name: _describe(entry, arrays, compact) for name, entry in entries.items()}

    if isinstance(item, np.ndarray):
        name = digest(item) if compact else str(len(arrays))
        arrays[name] = np.asarray(item, order="C")
        return {"array": name}
    if isinstance(item, Stored):
        return {"tag": item.tag, "fields": each(_fields(item))}
    if isinstance(item, dict):
        return {"dict": each(item)}
    if isinstance(item, tuple | list):
        return [_describe(entry, arrays, compact) for entry in item]
    return item.item() if isinstance(item, np.generic) else item


def _build(node: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    match node:
        case {"array": name}:
            return arrays[name]
        case {"tag": tag, "fields": content}:
            if content.keys() != set(_names(_CLASSES[tag])):  # no default may stand in for one
                raise TypeError(f"{tag} has other fields than {', '.join(content)}")
            return _CLASSES[tag](**{key: _build(entry, arrays) for key, entry in content.items()})
        case {"dict": content}:
            return {key: _build(entry, arrays) for key, entry in content.items()}
        case list():
            return tuple(_build(entry, arrays) for entry in node)
    return node


def _fields(item: Stored) -> dict[str, Any]:
    return {name: getattr(item, name) for name in _names(type(item))}


def _names(stored: Any) -> list[str]:
    return [field.name for field in fields(stored) if field.metadata != LOCAL]
