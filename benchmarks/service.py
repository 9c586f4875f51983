"""`earwitness serve` under load, over loopback, with its clients on the same machine.

    python benchmarks/service.py latency|rate|streams|memory|kills EVAL [--neural NET] [--count N]

latency   One 5 s check at a time, beside the network's forward pass over the same audio.
rate      Twenty checks a second, sent on the clock whether or not earlier ones were answered.
streams   Forty live 8 kHz streams, in messages of 20 ms.
memory    The server's memory over 10,000 requests of mixed kinds and lengths.
kills     SIGKILL at random moments under a load of enrolments.
"""

import argparse
import asyncio
import http.client
import io
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import soundfile
from websockets.asyncio.client import connect

import earwitness
from earwitness.audio.reader import read
from earwitness.base.types import Floats
from earwitness.features.network import open_network
from earwitness.parallel.blas import one_blas_thread

PEOPLE, TOKEN = 10, "benchmark"


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process

    def ask(self, method: str, route: str, audio: bytes | None = None) -> tuple[int, bytes]:
        """One request, on a new connection."""
        headers, body = {"Authorization": f"Bearer {TOKEN}"}, None
        if audio is not None:
            headers["Content-Type"] = "multipart/form-data; boundary=between-the-parts"
            head = b'Content-Disposition: form-data; name="audio"; filename="call.wav"'
            body = b"--between-the-parts\r\n%b\r\n\r\n%b\r\n--between-the-parts--\r\n" % (
                head,
                audio,
            )
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, route, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read()

    def check(self, person: int, audio: bytes) -> None:
        status, answer = self.ask("POST", f"/v1/speakers/{person}/verify", audio)
        assert status == 200, answer

    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])


@contextmanager
def serving(store: Path, neural: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "earwitness", "serve", "--port", "0", "--store", str(store)]
    with subprocess.Popen(
        [*command, "--neural", neural],
        env=os.environ | {"EARWITNESS_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            port = int(process.stdout.readline().strip(b"/\r\n").rpartition(b":")[2])
            yield Server(port, psutil.Process(process.pid))
        finally:
            process.kill()


def encoded(samples: Floats, rate: int, subtype: str = "PCM_16", format: str = "WAV") -> bytes:
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format)
    return file.getvalue()


def speech_of(corpus: Path, rate: int) -> list[Floats]:
    """Ninety seconds of each of some speakers, repeated if they say less."""
    sources = defaultdict(list)
    for recording in earwitness.read_corpus(corpus).recordings:
        sources[recording.speaker].append(recording.source)
    return [
        np.resize(np.concatenate([read(each, rate=rate) for each in own[:8]]), 90 * rate)
        for own in list(sources.values())[:PEOPLE]
    ]


def cut(speech: list[Floats], number: int, rate: int, seconds: float = 5) -> tuple[int, Floats]:
    """A person, and one of many stretches of their speech from after what was enrolled."""
    person, start = number % len(speech), (20 + number // len(speech) % 60) * rate
    return person, speech[person][start : start + round(seconds * rate)]


def latency(server: Server, speech: list[Floats], given: argparse.Namespace) -> None:
    network, rate, walls, passes = open_network(given.neural).as_exported(), given.rate, [], []
    before = server.cpu()
    with one_blas_thread():
        for number in range(given.count or 200):
            person, samples = cut(speech, number, rate)
            audio, wide = encoded(samples, rate), read(earwitness.Signal(samples, rate))
            began = time.perf_counter()
            server.check(person, audio)
            walls.append(time.perf_counter() - began)
            features = {network._session.get_inputs()[0].name: network._inputs(wide)[0]}
            began = time.thread_time()
            network._session.run(None, features)
            passes.append(time.thread_time() - began)
    check, bare, cpu = np.median(walls), np.median(passes), (server.cpu() - before) / len(walls)
    print(f"Forward pass: {bare * 1e3:.1f} ms")
    print(f"Check: median {check * 1e3:.1f} ms, {check / bare:.2f} times as long")
    print(f"The server's CPU time for each: {cpu * 1e3:.1f} ms, {cpu / np.mean(passes):.2f} times")


def rate(server: Server, speech: list[Floats], given: argparse.Namespace) -> None:
    cuts = (cut(speech, number, given.rate) for number in range(given.count or 1200))
    checks = [(person, encoded(samples, given.rate)) for person, samples in cuts]

    def timed(due: float, person: int, audio: bytes) -> float:
        server.check(person, audio)
        return time.perf_counter() - due

    began, waiting = time.perf_counter(), []
    with ThreadPoolExecutor(60) as pool:
        for number, check in enumerate(checks):
            due = began + number / 20
            time.sleep(max(due - time.perf_counter(), 0))
            waiting.append(pool.submit(timed, due, *check))
    median, high, most = np.percentile([each.result() * 1e3 for each in waiting], [50, 95, 100])
    print(f"{len(checks)} checks, {len(checks) / (time.perf_counter() - began):.1f} a second")
    print(f"Median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {most:.0f} ms")


def streams(server: Server, speech: list[Floats], given: argparse.Namespace) -> None:
    """An update is as far behind as it arrives after the last sample that it covers was spoken."""
    count, behind = given.count or 40, []

    async def call(number: int) -> None:
        person, samples = cut(speech, number, given.rate, given.seconds)
        audio = encoded(samples, given.rate, "ULAW", "RAW")
        await asyncio.sleep(random.Random(number).uniform(0, given.spread))
        async with connect(f"ws://127.0.0.1:{server.port}/v1/stream", proxy=None) as socket:
            settings = {"speaker": str(person), "encoding": "mulaw", "rate": given.rate}
            await socket.send(json.dumps({"token": TOKEN} | settings))
            began, size = time.perf_counter(), given.rate // 50

            async def speak() -> None:
                for end in range(size, len(audio) + 1, size):
                    await asyncio.sleep(began + end / given.rate - time.perf_counter())
                    await socket.send(audio[end - size : end])
                await socket.send(json.dumps({"event": "stop"}))

            speaking = asyncio.create_task(speak())
            async for text in socket:
                if "seconds" in (message := json.loads(text)):
                    behind.append(time.perf_counter() - began - message["seconds"])
            await speaking
            assert message == {"event": "end"}, message

    async def calls() -> None:
        await asyncio.gather(*map(call, range(count)))

    before = server.cpu()
    asyncio.run(calls())
    print(f"{count} streams of {given.seconds} s gave {len(behind)} updates")
    print(f"Behind: median {np.median(behind):.2f} s, most {max(behind):.2f} s")
    print(f"The server used {(server.cpu() - before) / given.seconds:.2f} cores")


def memory(server: Server, speech: list[Floats], given: argparse.Namespace) -> None:
    def request(number: int) -> int:
        chance = random.Random(number)
        person, samples = cut(speech, number // 10, given.rate, chance.uniform(1.5, 3))
        audio, guest = encoded(samples, given.rate), "/v1/speakers/guest"
        kinds = [
            *[("POST", f"/v1/speakers/{person}/verify", audio)] * 3,
            ("POST", "/v1/identify", audio),
            ("POST", f"{guest}{number}/recordings", audio),
            ("POST", f"/v1/speakers/{number}-unknown/verify", audio),
            ("POST", "/v1/speech", chance.randbytes(20_000)),
            ("GET", "/v1/speakers"),
            ("GET", "/metrics"),
            ("DELETE", f"{guest}{number - 25}"),
        ]
        return server.ask(*kinds[number % 10])[0]

    count, statuses = given.count or 10_000, Counter()
    with ThreadPoolExecutor(3) as pool:
        for done, status in enumerate(pool.map(request, range(count)), 1):
            statuses[status] += 1
            if done % (count // 10) == 0:
                print(f"{done:>6} requests: {server.process.memory_info().rss / 1e6:.0f} MB")
    print("Statuses:", dict(statuses))


def kills(store: Path, speech: list[Floats], given: argparse.Namespace) -> None:
    numbers, confirmed, interrupted, count = itertools.count(), [], 0, given.count or 50

    def enrol(server: Server) -> None:
        for number in numbers:
            audio = encoded(cut(speech, number, given.rate, 3)[1], given.rate)
            try:
                status, answer = server.ask("POST", f"/v1/speakers/{number}/recordings", audio)
            except OSError, http.client.HTTPException:
                return
            assert status in (200, 422), answer  # a stretch may hold too little speech
            if status == 200:
                confirmed.append(str(number))

    for turn in range(count):
        with ThreadPoolExecutor(4) as pool, serving(store, given.neural) as server:
            before, clients = len(confirmed), [pool.submit(enrol, server) for _ in range(4)]
            while len(confirmed) == before and not any(each.done() for each in clients):
                time.sleep(0.005)
            time.sleep(random.Random(turn).uniform(0, 0.3))
        for client in clients:
            client.result()
        interrupted += Path(f"{store}-journal").exists()
    people = earwitness.Store(store)
    there = {each.name for each in people.speakers() if people.recordings(each.name)[0].seconds}
    print(f"{count} kills, of which {interrupted} fell within a transaction")
    print(
        f"{len(there & set(confirmed))} of {len(confirmed)} confirmed enrolments are there, whole"
    )


def main() -> None:
    jobs = {job.__name__: job for job in (latency, rate, streams, memory, kills)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--neural", default="campplus", help="by name or as a file, or none")
    parser.add_argument("--count", type=int, help="checks, streams, requests or kills")
    parser.add_argument("--rate", type=int, default=8000, help="of the audio that is sent")
    parser.add_argument("--seconds", type=int, default=60, help="of each stream")
    parser.add_argument("--spread", type=float, default=5, help="seconds in which streams begin")
    given = parser.parse_args()
    speech = speech_of(given.corpus, given.rate)
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "people.db")
        if given.job == "kills":
            kills(store, speech, given)
            return
        with serving(store, given.neural) as server:
            for person, samples in enumerate(speech):
                audio = encoded(samples[: 20 * given.rate], given.rate)
                assert server.ask("POST", f"/v1/speakers/{person}/recordings", audio)[0] == 200
            server.check(0, encoded(cut(speech, 0, given.rate)[1], given.rate))
            jobs[given.job](server, speech, given)


if __name__ == "__main__":
    main()
