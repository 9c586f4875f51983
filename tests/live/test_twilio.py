"""Twilio Media Streams' messages."""

import base64
import io
import json

import pytest
import soundfile
import soxr

from earwitness import EarwitnessError, Stream
from earwitness.live.twilio import TwilioCall

FORMAT = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}


def mulaw(samples):
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(samples[:64000], 16000, 8000), 8000, "ULAW", format="RAW")
    return file.getvalue()


def start(parameters, tracks=("inbound",), form=FORMAT):
    details = {"callSid": "CA1", "tracks": list(tracks), "mediaFormat": form}
    return {"event": "start", "start": details | {"customParameters": parameters}}


def messages(parameters, **tracks):
    yield {"event": "connected", "protocol": "Call", "version": "1.0.0"}
    yield start(parameters, tracks)
    for chunk in range(200):
        for track, audio in tracks.items():
            payload = base64.b64encode(audio[160 * chunk :][:160]).decode()
            media = {"track": track, "chunk": str(chunk + 1), "timestamp": str(20 * chunk)}
            yield {"event": "media", "media": media | {"payload": payload}}
    yield {"event": "dtmf", "dtmf": {"track": "inbound_track", "digit": "1"}}
    yield {"event": "mark", "mark": {"name": "greeting"}}
    yield {"event": "stop", "stop": {"callSid": "CA1"}}


@pytest.mark.parametrize(
    ("parameters", "tracks", "speaker", "rate"),
    [
        ({"speaker": "Ann"}, ["inbound", "outbound"], "Ann", 0.01),
        ({"Speaker": "Ann", "false_accept_rate": "0.05"}, ["outbound"], "Ann", 0.05),
        ({"speaker": "Ann", "track": "outbound"}, ["outbound", "inbound"], "Ann", 0.01),
        ({"account": "7"}, ["inbound"], None, 0.01),
    ],
)
def test_a_call_gives_what_the_callers_audio_gives(
    people, ann, bob, parameters, tracks, speaker, rate
):
    call, stream = TwilioCall(people), Stream(people, speaker, "mulaw", 8000, rate)
    sent = messages(parameters, **dict(zip(tracks, map(mulaw, (ann, bob)), strict=False)))
    updates = [update for message in sent for update in call.receive(json.dumps(message))]
    assert updates == stream.push(mulaw(ann)) + stream.close()
    assert updates[-1].llr > 0
    assert (call.stopped, call.call_sid, call.parameters) == (True, "CA1", parameters)
    assert call.close() == []


@pytest.mark.parametrize(
    "sent",
    [
        *(["{"], ["[]"], [b"\xff"], [{"event": 1}], [{"event": "start"}]),
        [{"event": "media", "media": {"payload": ""}}],
        [start({}), start({})],
        *([start({}), {"event": "media", "media": {"payload": p}}] for p in ("é", "a!==", None)),
        *([start({"speaker": name})] for name in ("", "Eve", 7, None)),
        *([start({key: "Ann"})] for key in ("speker", "speakerName", "claimed_speaker")),
        [start({"false_accept_rate": "1%"})],
        [start({"track": "outbound"})],
        [start({}, form=FORMAT | {"encoding": "audio/l16"})],
        [start({}, form=FORMAT | {"sampleRate": "fast"})],
    ],
)
def test_a_bad_message_is_refused(people, sent):
    call = TwilioCall(people)
    for message in sent[:-1]:
        call.receive(message)
    with pytest.raises(EarwitnessError):
        call.receive(sent[-1])
