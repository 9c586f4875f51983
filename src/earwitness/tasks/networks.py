"""Which networks are on this machine, and downloading the rest."""

from dataclasses import dataclass

from earwitness.base.errors import EarwitnessError, ModelError
from earwitness.hub.catalogue import KNOWN, Published
from earwitness.hub.fetch import download
from earwitness.hub.places import find

_USES = {
    "campplus": "comparing voices and training, by default",
    "segmentation": "the exact turns and the overlap in `diarize`, by default",
}


@dataclass(frozen=True)
class NetworkStatus:
    """A network that is known by name.

    Attributes:
        size: Of the hub's file in bytes, if that is pinned; likewise `sha256`.
        path: Its file on this machine, or None if it is not here.
    """

    name: str
    title: str
    licence: str
    used_for: str
    repository: str
    revision: str
    file: str
    size: int | None
    sha256: str | None
    path: str | None


def networks() -> list[NetworkStatus]:
    """The standard networks, and any others that are here. Nothing is downloaded."""
    return [each for each in map(_status, KNOWN.values()) if each.name in _USES or each.path]


def download_networks(*names: str) -> list[NetworkStatus]:
    """Download those of these networks that are missing, or of the standard ones, and list all.

    It tries whatever failed before, and one failure does not keep it from the other networks.
    """
    for name in names:
        if name not in KNOWN:
            raise EarwitnessError(f"there is no network {name!r}; choose from {', '.join(KNOWN)}")
    failures = []
    for name in dict.fromkeys(names or _USES):
        try:
            if not find(KNOWN[name]):
                download(KNOWN[name])
        except ModelError as error:
            failures.append(str(error))
    if failures:
        raise ModelError(". ".join(failures), code="download_failed")
    return networks()


def _status(network: Published) -> NetworkStatus:
    path = find(network)
    return NetworkStatus(
        network.name,
        network.title,
        network.licence,
        _USES.get(network.name, "models that were trained with it"),
        network.repository,
        network.revision,
        network.file,
        network.size,
        network.sha256,
        None if path is None else str(path),
    )
