"""Getting a known network: from this machine if it is here, and else from Hugging Face."""

import hashlib
import logging
import time
from contextlib import suppress
from pathlib import Path

from earwitness.base.errors import EarwitnessError, ModelError
from earwitness.base.files import atomic_write
from earwitness.base.progress import track_bytes
from earwitness.base.stored import digest
from earwitness.hub.catalogue import DEFAULT, SEGMENTATION, Published
from earwitness.hub.places import address, destination, find, hub_cache, is_offline, own_folder
from earwitness.hub.transfer import TransferError, receive

_log = logging.getLogger(__name__)

# Seconds of silence that end a download: one that the user asked for, and one that they did not.
_PATIENCE, _SHORT_PATIENCE = 15.0, 4.0
_LEAST_RATE = 200_000  # bytes a second, for the latter
_REST = 3600  # seconds for which it is not tried again after a failure


def fetch(network: Published, *, asked: bool = True) -> Path:
    """The network's file, downloaded unless it is here or the user keeps their own folder."""
    if path := find(network):
        return path
    if own_folder():
        cause = f"EARWITNESS_NETWORKS is set and there is no {destination(network)}"
        raise _failure(network, cause)
    if not asked and network.name not in (DEFAULT, SEGMENTATION):
        raise _failure(network, "it is downloaded only on request")
    return download(network, asked=asked)


def download(network: Published, *, asked: bool = True) -> Path:
    """Download a network, unless another process does so first.

    What nobody `asked` for must not hold an answer up, so it is given up sooner, and after a
    failure no process tries again for a while.
    """
    if is_offline():
        raise _failure(network, "HF_HUB_OFFLINE is set", "unset it and run")
    from filelock import FileLock, Timeout

    folder = own_folder()
    notes = (folder or hub_cache()) / ".locks" / "earwitness"
    failed = notes / f"{network.name}-{digest(address(network))}.failed"
    if not asked:
        _respect(failed, network)
    longest = -1 if asked else _SHORT_PATIENCE + (network.size or 0) / _LEAST_RATE
    try:
        notes.mkdir(parents=True, exist_ok=True)
        with FileLock(notes / f"{network.name}.lock", timeout=longest):
            if path := find(network):
                return path
            if not asked:
                _respect(failed, network)
            try:
                _save(network, asked)
            except (TransferError, EarwitnessError) as error:
                with suppress(OSError):
                    failed.write_text(str(error), "utf-8")
                raise _failure(network, str(error)) from error
            failed.unlink(missing_ok=True)
    except Timeout as error:
        raise _failure(network, "another process is still downloading it") from error
    except OSError as error:
        cause = f"{folder or hub_cache()} cannot be written ({error.strerror})"
        variable = "EARWITNESS_NETWORKS" if folder else "HF_HOME"
        raise _failure(network, cause, f"set {variable} to a writable folder and run") from error
    return destination(network)


def _respect(failed: Path, network: Published) -> None:
    """Fail again at once, if the note of a failure is recent."""
    with suppress(OSError):
        if abs(time.time() - failed.stat().st_mtime) < _REST:
            cause = failed.read_text("utf-8", "replace") or "the download failed"
            raise _failure(network, f"{cause} at the last try")


def _save(network: Published, asked: bool) -> None:
    """The file appears under its name only when it is whole and has the pinned hash."""
    patience, least_rate = (_PATIENCE, 0) if asked else (_SHORT_PATIENCE, _LEAST_RATE)
    chunks = receive(
        address(network), patience=patience, least_rate=least_rate, anonymous=not asked
    )
    found, size = hashlib.sha256(), 0
    with atomic_write(destination(network)) as file:
        for chunk in track_bytes(chunks, network.name, network.size):
            if not size:  # a hub that cannot be reached costs the user one line, not two
                amount = f"{network.size / 1e6:.0f} MB, " if network.size else ""
                terms = f"{amount}licence: {network.licence}"
                _log.info("Downloading %s, once, from Hugging Face (%s)", network.title, terms)
            size += len(chunk)
            found.update(chunk)
            file.write(chunk)
            if size > (network.size or size):
                break
        if not size or network.sha256 not in (None, found.hexdigest()):
            raise TransferError("the hub sent a file with the wrong SHA-256")


def _failure(network: Published, cause: str, remedy: str = "run") -> ModelError:
    return ModelError(
        f"{network.name} cannot be had, since {cause}; to get it, {remedy} "
        f"`earwitness networks download {network.name}`",
        code="download_failed",
    )
