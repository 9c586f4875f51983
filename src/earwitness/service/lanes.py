"""Where work runs. Short checks, long ones and streams each have threads of their own."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import Request

from earwitness.audio.source import Source
from earwitness.base.errors import AudioError, EarwitnessError
from earwitness.base.types import Seconds
from earwitness.parallel.workers import cores
from earwitness.service.length import lasts_over
from earwitness.service.limits import Limits
from earwitness.service.places import Places

_SHORT: Seconds = 60


class Lane:
    """Threads that take jobs in the order of their arrival."""

    def __init__(self, name: str, threads: int) -> None:
        self._pool, self._free = ThreadPoolExecutor(threads, name), asyncio.Semaphore(threads)

    async def run[T](self, job: Callable[[], T], request: Request | None = None) -> T:
        """The job's result. It is not begun if the client of `request` left while it waited."""
        waited = self._free.locked()
        async with self._free:
            if waited and request is not None and await request.is_disconnected():
                raise EarwitnessError("the client left before its turn", code="idle")
            return await asyncio.get_running_loop().run_in_executor(self._pool, job)

    def close(self) -> None:
        self._pool.shutdown()


class Lanes:
    def __init__(self, limits: Limits) -> None:
        self.short, self.live = Lane("short", cores() + 1), Lane("live", cores())
        self._long, self._measuring = Lane("long", max(cores() // 2, 1)), Lane("measuring", 1)
        self.long_places = Places(limits.long_queue, "long recordings", code="busy")
        self._limit = limits.audio_seconds

    async def run[T](
        self, request: Request, audio: Sequence[Source], job: Callable[[], T], *, slow: bool = False
    ) -> T:
        """Do a job on these uploads in the lane that suits their length, if that is allowed."""

        def if_short() -> tuple[T] | None:
            return None if lasts_over(audio, min(_SHORT, self._limit)) else (job(),)

        if not slow and (done := await self.short.run(if_short, request)):
            return done[0]
        with self.long_places.one():
            await self._measuring.run(lambda: self._check_length(audio), request)
            return await self._long.run(job, request)

    def close(self) -> None:
        for lane in (self.short, self.live, self._long, self._measuring):
            lane.close()

    def _check_length(self, audio: Sequence[Source]) -> None:
        if lasts_over(audio, self._limit, ask_headers=True):
            names = ", ".join(str(each.path) for each in audio)
            raise AudioError(
                f"{names}: the service takes at most {self._limit:g} s of sound in one request; "
                "cut it, or use the command line",
                code="too_long",
            )
