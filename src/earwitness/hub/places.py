"""Where networks are on this machine.

Importing `huggingface_hub` is slow, so its documented variables and the layout of its cache are
read here without it. Copies that its own tools made are found, and it finds ours.
"""

import os
from contextlib import suppress
from pathlib import Path

from earwitness.hub.catalogue import Published


def own_folder() -> Path | None:
    """The folder that the user keeps networks in, in place of the hub."""
    folder = os.environ.get("EARWITNESS_NETWORKS")
    return _expanded(folder) if folder else None


def hub_cache() -> Path:
    given = os.environ.get
    return _expanded(given("HF_HUB_CACHE") or given("HUGGINGFACE_HUB_CACHE") or f"{_home()}/hub")


def assets() -> Path:
    """The folder for what Earwitness makes from a network, and can make again."""
    return _expanded(os.environ.get("HF_ASSETS_CACHE") or f"{_home()}/assets") / "earwitness"


def is_offline() -> bool:
    value = os.environ.get("HF_HUB_OFFLINE") or os.environ.get("TRANSFORMERS_OFFLINE") or ""
    return value.upper() in ("1", "ON", "YES", "TRUE")


def address(network: Published) -> str:
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    return f"{endpoint}/{network.repository}/resolve/{network.revision}/{network.file}"


def destination(network: Published) -> Path:
    """Where a download goes."""
    if folder := own_folder():
        return folder / f"{network.name}.onnx"
    return _snapshots(network) / network.revision / network.file


def find(network: Published) -> Path | None:
    """The network's file, if it is here. One in the cache counts only with the pinned hash.

    The user's own folder may hold another export, so its files are judged by what they compute.
    """
    copies = [destination(network)]
    with suppress(OSError):
        if own_folder():
            return copies[0] if copies[0].is_file() else None
        copies += sorted(_snapshots(network).glob(f"*/{network.file}"))
    for path in copies:
        with suppress(OSError):
            if path.is_file() and (network.sha256 is None or network.is_in(path)):
                return path
    return None


def _home() -> str:
    given = os.environ.get
    return given("HF_HOME") or f"{given('XDG_CACHE_HOME') or '~/.cache'}/huggingface"


def _snapshots(network: Published) -> Path:
    return hub_cache() / f"models--{network.repository.replace('/', '--')}" / "snapshots"


def _expanded(path: str) -> Path:
    # Unlike pathlib's, this expansion does not fail for a user who has no home.
    return Path(os.path.expandvars(os.path.expanduser(path))).absolute()  # noqa: PTH111
