"""Past a limit comes a refusal, and work within the limits does not hold up other work."""

import io
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile

SHORTENED = (
    b"NIST_1A\n   1024\nsample_rate -i 8000\nsample_count -i 88000\nchannel_count -i 1\n"
    b"sample_n_bytes -i 1\nsample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
)


def silence(seconds, format="FLAC", rate=8000, channels=1):
    file = io.BytesIO()
    soundfile.write(file, np.zeros((seconds * rate, channels), np.int16), rate, format=format)
    return f"long.{format.lower()}", file.getvalue()


def outcome(answer):
    return answer.status_code, answer.json()["error"]["code"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def connection(service, length=None):
    """A client that sends nothing, or only the headers of an upload of this length."""
    with socket.create_connection(("127.0.0.1", int(service.url.rpartition(":")[2])), 60) as own:
        if length is not None:
            own.sendall(
                f"POST /v1/speech HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
                f"Authorization: Bearer {service.token}\r\n"
                "Content-Type: multipart/form-data; boundary=x\r\n\r\n".encode()
            )
        yield own


def test_size_is_refused_before_the_body_is_sent_or_while_it_arrives(start_service):
    service = start_service(upload_bytes=1000)
    with connection(service, 1001) as own:
        assert own.recv(12) == b"HTTP/1.1 413"
    start = b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    answer = service.client.post("/v1/speech", content=iter([start, bytes(2000)]), headers=headers)
    assert outcome(answer) == (413, "too_large")


@pytest.mark.parametrize(
    "uploads",
    [
        lambda: [silence(11)],
        lambda: [silence(6), silence(6, "WAV")],
        lambda: [("joined.wav", silence(6, "WAV")[1] * 2)],
        lambda: [("long.ulaw", bytes(88_000))],
        lambda: [silence(3, rate=192_000, channels=4)],
        lambda: [("long.sph", SHORTENED.ljust(1024) + b"never reached")],
    ],
    ids=["stated", "together", "joined", "unstated", "dense", "shortened"],
)
def test_length_is_refused_before_any_analysis(start_service, uploads):
    service = start_service(audio_seconds=10)
    service.inside.store.enroll = lambda *_, **__: 1 / 0
    answer = service.post("/v1/speakers/Ann/recordings", audio=uploads(), range="0-2")
    assert outcome(answer) == (413, "too_long")


def test_a_full_queue_refuses_and_recovers(start_service):
    service = start_service(queue=1)
    with connection(service, 100):
        wait_until(lambda: service.inside.queue.taken)
        answer = service.client.get("/v1/speakers")
        assert outcome(answer) == (503, "busy")
        assert answer.headers["retry-after"]
        assert all(service.client.get(route).is_success for route in ("/healthz", "/metrics"))
    wait_until(lambda: service.client.get("/v1/speakers").is_success)


def test_large_uploads_cannot_fill_the_queue(start_service, clips):
    service = start_service(queue=8)
    with connection(service, 50_000_000):
        wait_until(lambda: service.inside.queue.taken)
        with connection(service, 50_000_000) as second:
            assert second.recv(12) == b"HTTP/1.1 503"
        assert service.post("/v1/speech", audio=clips["b"]).is_success


def test_silent_clients_are_dropped(start_service):
    service = start_service(idle_seconds=0.2)
    with connection(service) as mute, connection(service, 100) as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 408"
        assert mute.recv(1) == b""


def test_long_work_does_not_stall_short_checks(start_service, clips):
    service, release = start_service(queue=32), threading.Event()
    enroll, places = service.inside.store.enroll, service.inside.lanes.long_places

    def held(*arguments, **options):
        release.wait()
        return enroll(*arguments, **options)

    def long():
        return service.post("/v1/speakers/Ann/recordings", audio=silence(61), range="0-1")

    service.inside.store.enroll = held
    with ThreadPoolExecutor(places.count) as pool:
        try:
            waiting = [pool.submit(long) for _ in range(places.count)]
            wait_until(lambda: places.taken == places.count)
            assert outcome(long()) == (503, "busy")
            assert service.post("/v1/verify", a=clips["a1"], b=clips["b"]).is_success
        finally:
            release.set()
    assert {outcome(each.result()) for each in waiting} == {(422, "no_speech")}
