"""The WebSocket, held against `earwitness.Stream`."""

import base64
import io
import json
from contextlib import contextmanager, suppress

import pytest
import soundfile
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import earwitness
from earwitness.audio.reader import read
from earwitness.service import calls

STOP = json.dumps({"event": "stop"})


@pytest.fixture(scope="module")
def mulaw(examples):
    file, samples = io.BytesIO(), read(earwitness.Source(examples / "voice-a-2.flac"), rate=8000)
    soundfile.write(file, samples[:96_000], 8000, "ULAW", format="RAW")
    return file.getvalue()


@pytest.fixture
def service(service, examples):
    service.post("/v1/speakers/Ann/recordings", audio=examples / "voice-a-1.flac")
    return service


@contextmanager
def socket(service, *messages, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    url = f"{service.url.replace('http', 'ws')}/v1/stream"
    with connect(url, additional_headers=headers, proxy=None, open_timeout=60) as own:
        for message in messages:
            own.send(json.dumps(message) if isinstance(message, dict) else message)
        yield own


def heard(own):
    """All that the service says until it closes, and the code that it closes with."""
    messages = []
    try:
        while True:
            messages.append(json.loads(own.recv(120)))
    except ConnectionClosed as closed:
        return messages, closed.rcvd.code


def settings(service, **more):
    return {"token": service.token, "speaker": "Ann", "encoding": "mulaw", "rate": 8000} | more


def in_python(service, speaker, audio):
    stream = earwitness.Stream(service.inside.store, speaker, "mulaw", 8000)
    return [update.to_json() for update in stream.push(audio) + stream.close()]


def chunks(audio, size):
    return [audio[start : start + size] for start in range(0, len(audio), size)]


def twilios(audio, **parameters):
    form = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
    start = {"callSid": "CA1", "tracks": ["inbound"], "mediaFormat": form}
    yield {"event": "connected", "protocol": "Call", "version": "1.0.0"}
    yield {"event": "start", "start": start | {"customParameters": parameters}}
    for chunk in chunks(audio, 160):
        payload = base64.b64encode(chunk).decode()
        yield {"event": "media", "media": {"track": "inbound", "payload": payload}}


@pytest.mark.parametrize(("speaker", "size"), [("Ann", 161), (None, 1 << 20)])
def test_updates_are_pythons_whatever_the_chunks(service, mulaw, speaker, size):
    with socket(service, settings(service, speaker=speaker), *chunks(mulaw, size), STOP) as own:
        (ready, *updates, end), code = heard(own)
    assert (ready, end, code) == ({"event": "ready"}, {"event": "end"}, 1000)
    assert updates == in_python(service, speaker, mulaw)
    assert updates[-1]["final"]
    assert updates[-1]["llr"] > 0


def test_verdicts_come_during_the_call_and_the_token_may_be_a_header(service, mulaw):
    header = f"Bearer {service.token}"
    with socket(service, settings(service, token=None), mulaw, Authorization=header) as own:
        assert [json.loads(own.recv(120))["event"] for _ in range(2)] == ["ready", "verdict"]


def test_twilio_is_told_nothing_and_its_verdict_is_fetched(service, mulaw):
    messages = twilios(mulaw, token=service.token, speaker="Ann")
    with socket(service, *messages, STOP, X_Twilio_Signature="any") as own:
        assert heard(own) == ([], 1000)
    last = in_python(service, "Ann", mulaw)[-1]
    call = service.client.get("/v1/calls/CA1").json()
    assert call == {"live": False, "update": last, "speaker_changed": False, "error": None}

    with socket(service, *twilios(b"", token="wrong")) as own:
        assert heard(own)[0][0]["error"]["code"] == "bad_token"
    assert service.client.get("/v1/calls/CA1").json() == call

    with socket(service, *twilios(b"", token=service.token, speaker="Eve")) as own:
        heard(own)
    assert service.client.get("/v1/calls/CA1").json()["error"]["code"] == "unknown_name"


def test_ended_calls_are_forgotten(monkeypatch):
    book, live, ended = calls.Calls(), calls.Call(), calls.Call()
    book.begin("live", live)
    book.begin("ended", ended)
    book.end("ended", ended)
    assert book.find("ended") is ended
    monkeypatch.setattr(calls, "_KEPT", 0)
    assert book.find("live") is live
    with pytest.raises(earwitness.EarwitnessError):
        book.find("ended")


def test_bad_conversations_end_with_a_code(service):
    for messages, code in [
        ([settings(service, token="wrong", speaker="Eve")], "bad_token"),
        ([settings(service, token=[1])], "bad_token"),
        ([settings(service, speaker="Eve")], "unknown_name"),
        ([settings(service, speaker="")], "bad_name"),
        ([settings(service, speeker="Ann")], "invalid_request"),
        ([settings(service, encoding="mp3")], "bad_encoding"),
        ([settings(service, rate=10**400)], "unsupported_audio"),
        ([b"audio first"], "bad_request"),
        (["[" * 100_000], "bad_request"),
        ([settings(service), {"event": "pause"}], "bad_request"),
    ]:
        with socket(service, *messages) as own:
            said, closed = heard(own)
        assert (said[-1]["error"]["code"], closed) == (code, 1008)
    with socket(service, settings(service)) as own, suppress(ConnectionClosed):
        own.send(bytes((1 << 20) + 1))
        assert heard(own)[1] == 1009


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"Origin": "https://other.example"}, 403), ({"Authorization": "Bearer wrong"}, 401)],
)
def test_handshakes_are_refused(shared_service, headers, status):
    with pytest.raises(InvalidStatus) as refusal, socket(shared_service, **headers):
        pass
    assert refusal.value.response.status_code == status


def test_streams_are_limited_but_strangers_take_no_place(start_service, clips):
    service = start_service(streams=1)
    service.post("/v1/speakers/Ann/recordings", audio=clips["a1"])
    with socket(service), socket(service, settings(service)) as first:
        assert json.loads(first.recv(60)) == {"event": "ready"}
        with socket(service, settings(service)) as second:
            (said,), code = heard(second)
        assert (said["error"]["code"], code) == ("too_many_streams", 1013)
        header = f"Bearer {service.token}"
        with pytest.raises(InvalidStatus, match="429"), socket(service, Authorization=header):
            pass
        first.send(STOP)
        heard(first)
    assert service.inside.streams.taken == 0


def test_a_silent_stream_is_closed(start_service, clips):
    service = start_service(idle_seconds=1)
    service.inside.store.enroll("Ann", clips["a1"])
    with socket(service) as mute, socket(service, settings(service)) as stalled:
        assert [heard(each)[0][-1]["error"]["code"] for each in (mute, stalled)] == ["idle"] * 2
