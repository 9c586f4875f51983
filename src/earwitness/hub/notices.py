"""Telling the user that a default network is left out."""

import logging
from functools import cache

log = logging.getLogger(__name__)


def staying_without() -> None:
    log.warning(
        "The new store keeps to the model's own systems, even once the network is here. To add it "
        "then, enrol each person's recordings again with `campplus` as the network"
    )


@cache
def going_without(reason: str) -> None:
    """Say so once in a process, however many calls it makes."""
    log.warning("Going on with the model's own systems, which make more errors: %s", reason)
