"""A fixed number of places, which are refused and never waited for."""

from collections.abc import Iterator
from contextlib import contextmanager

from earwitness.base.errors import EarwitnessError


class Places:
    """Only the event loop's thread may use them."""

    def __init__(self, count: int, what: str, *, code: str) -> None:
        self.count, self.taken, self._what, self._code = count, 0, what, code

    def check(self) -> None:
        if self.taken >= self.count:
            raise EarwitnessError(
                f"the service is at its limit of {self.count} for {self._what}; try again shortly",
                code=self._code,
            )

    @contextmanager
    def one(self) -> Iterator[None]:
        self.check()
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1
