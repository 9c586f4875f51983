"""Telling the user that a default network is left out."""

import logging
from functools import cache

log = logging.getLogger(__name__)


@cache
def going_without(reason: str) -> None:
    """Say so once in a process, however many calls it makes."""
    log.warning("Going on with the model's own systems, which make more errors: %s", reason)
