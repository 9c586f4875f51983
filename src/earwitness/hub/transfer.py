"""One download that cannot hang.

`hf_hub_download` retries a silent server for minutes, under timeouts that the environment sets,
so this streams through the same library's HTTP session instead. No socket's timeout covers looking
a name up or trying each of its addresses, so a thread does the reading, and can be left behind.
"""

import os
import threading
import time
from collections.abc import Iterator
from queue import Empty, SimpleQueue

from earwitness.base.types import Seconds


class TransferError(Exception):
    """Why a file did not arrive, in words that can follow "since"."""


def receive(url: str, *, patience: Seconds, least_rate: float, anonymous: bool) -> Iterator[bytes]:
    """A file's bytes as they come, unless they stop, or fall behind a rate, for `patience`.

    Unless it is `anonymous`, the request carries any token that the user is logged in with.
    """
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub.utils import build_hf_headers, get_session  # type: ignore[attr-defined]

    arrivals: SimpleQueue[bytes | Exception | None] = SimpleQueue()
    ready, abandoned = threading.Event(), threading.Event()

    def read() -> None:
        try:
            session, headers = get_session(), build_hf_headers(token=False if anonymous else None)
            ready.set()
            with session.stream(
                "GET", url, headers=headers, timeout=2 * patience, follow_redirects=True
            ) as response:
                if response.status_code != 200:
                    raise TransferError(f"the hub answered with status {response.status_code}")
                for chunk in response.iter_bytes():
                    if abandoned.is_set():
                        return
                    arrivals.put(chunk)
            arrivals.put(None)
        except TransferError as error:
            arrivals.put(error)
        except Exception as error:  # These depend on the HTTP library of the installed version.
            arrivals.put(TransferError(f"the connection failed ({type(error).__name__})"))
        finally:
            ready.set()

    threading.Thread(target=read, daemon=True).start()
    try:
        ready.wait()  # loading certificates on a busy machine is no silence of the hub's
        start, received = time.monotonic(), 0
        while (arrival := arrivals.get(timeout=patience)) is not None:
            if isinstance(arrival, Exception):
                raise arrival
            received += len(arrival)
            if received < least_rate * (time.monotonic() - start - patience):
                raise TransferError("the download was too slow")
            yield arrival
    except Empty:
        raise TransferError(f"the hub was silent for {patience:g} s") from None
    finally:
        abandoned.set()
