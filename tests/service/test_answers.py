"""The service's answers, held against the command line's."""

import json
import shutil
from urllib.parse import quote

import numpy as np
import pytest
import soundfile

from earwitness.service import answers


@pytest.fixture
def cli(run):
    return lambda *arguments: json.loads(run(*arguments, "--json")[1])


def flags(fields):
    return [
        word for name, value in fields.items() for word in (f"--{name.replace('_', '-')}", value)
    ]


@pytest.mark.parametrize(
    "fields",
    [{}, {"prior": 0.3, "miss_cost": 2, "false_accept_cost": 7}, {"false_accept_rate": 0.05}],
)
def test_a_comparison_equals_the_command_lines(service, cli, clips, fields):
    answer = service.post("/v1/verify", a=clips["a1"], b=clips["b"], **fields).json()
    assert answer == cli("verify", clips["a1"], clips["b"], "--neural", "none", *flags(fields))
    assert not answers.Verdict(**answer).model_extra  # the document names every key


def test_each_upload_has_its_own_choices(service, cli, clips, tmp_path):
    first, second = (soundfile.read(clips[name], dtype="int16")[0] for name in ("b", "a1"))
    soundfile.write(stereo := tmp_path / "stereo.wav", np.c_[first, second], 8000)
    (bare := tmp_path / "bare.raw").write_bytes(soundfile.read(clips["a2"], dtype="int16")[0])
    choices = {"a_channel": 2, "a_range": "1-5", "b_encoding": "s16le", "b_rate": 8000}
    answer = service.post("/v1/verify", a=stereo, b=bare, b_range="", **choices).json()
    options = "--channel 2 --channel - --range 1-5 --range - --encoding s16le --rate 8000"
    assert answer == cli("verify", stereo, bare, "--neural", "none", *options.split())
    assert answer["llr"] > 0
    refusal = service.post("/v1/verify", a=clips["a1"], b=bare).json()["error"]
    assert (refusal["code"], refusal["option"]) == ("needs_encoding", "b_encoding")


def test_the_store_is_shared_with_the_command_line(service, cli, clips, tmp_path):
    post, get, store = service.post, service.client.get, ("--store", service.store)
    enrolled = post("/v1/speakers/Ann/recordings", audio=[clips["a1"], clips["a3"]]).json()
    elsewhere = "--store", tmp_path / "other.db", "--neural", "none"
    assert enrolled == cli("enroll", "Ann", clips["a1"], clips["a3"], *elsewhere)
    cli("enroll", "Bo", clips["b"], *store)
    assert get("/v1/speakers").json() == cli("speakers", "list", *store)
    assert get("/v1/speakers/Bo").json() == cli("speakers", "show", "Bo", *store)
    verdict = post("/v1/speakers/Ann/verify", audio=clips["a2"]).json()
    assert verdict == cli("verify", clips["a2"], "--speaker", "Ann", *store)
    assert verdict["llr"] > 0
    search = {"top": 1, "prior": 0.8, "false_alarm_rate": 0.05}
    found = post("/v1/identify", audio=clips["a2"], **search).json()
    assert found == cli("identify", clips["a2"], *store, *flags(search))
    assert [each["speaker"] for each in found["candidates"]] == ["Ann"]

    twin = "--store", shutil.copy(service.store, tmp_path / "twin.db")
    for each in get("/v1/speakers/Ann").json()["recordings"]:
        removed = service.client.delete(f"/v1/speakers/Ann/recordings/{each['id']}").json()
        assert removed == cli("speakers", "remove", "Ann", "--recording", each["id"], *twin)
    assert service.client.delete("/v1/speakers/Bo").json() == cli("speakers", "remove", "Bo", *twin)
    assert cli("speakers", "list", *store) == []


@pytest.fixture(scope="module")
def conversation(clips, tmp_path_factory):
    """Two files in which both voices speak."""
    paths = [tmp_path_factory.mktemp("talk") / f"talk {index}.wav" for index in range(2)]
    a1, a2, b = (soundfile.read(clips[name])[0] for name in ("a1", "a2", "b"))
    soundfile.write(paths[0], np.r_[a1, b], 8000)
    soundfile.write(paths[1], np.c_[a2, soundfile.read(clips["b2"])[0]], 8000)
    return paths


def test_voices_are_found_as_on_the_command_line(service, run, cli, conversation, tmp_path):
    options = conversation[0], "--neural", "none", "--voices", 2
    answer = service.post("/v1/diarize", audio=conversation[0], voices=2).json()
    assert answer == cli("diarize", *options)
    assert len(answers.Diarization(**answer).voices) == 2
    for suffix in ("rttm", "TextGrid"):
        run("diarize", *options, "-o", file := tmp_path / f"turns.{suffix}")
        answer = service.post("/v1/diarize", audio=options[0], voices=2, format=suffix.lower())
        assert answer.text == file.read_text()


def test_enrolled_voices_are_named(service, cli, examples):
    audio = examples / "voice-a-2.flac"
    fields = {"audio": audio, "range": "0-10", "names": "true"}
    assert service.post("/v1/diarize", **fields).json()["voices"][0]["name"] == "1"
    service.post("/v1/speakers/Ann/recordings", audio=examples / "voice-a-1.flac")
    answer = service.post("/v1/diarize", **fields).json()
    options = "--range", "0-10", "--neural", "none", "--store", service.store
    assert answer == cli("diarize", audio, *options)
    assert answer["voices"][0]["name"] == "Ann"


def test_voices_are_chosen_as_on_the_command_line(service, cli, conversation):
    fields = {"a": conversation[0], "b": conversation[1], "a_voices": 2}
    options = *conversation, "--neural", "none", "--voices", 2, "--voices", "-"
    several, expected = service.post("/v1/verify", **fields).json(), cli("verify", *options)
    assert several.pop("error")["code"] == expected.pop("error")["code"] == "several_voices"
    assert several == expected
    chosen = service.post("/v1/verify", **fields, b_talker=2).json()
    assert chosen == cli("verify", *options, "--talker", "-", "--talker", 2)
    assert service.post("/v1/verify", **fields, b_talker=3).json()["error"]["option"] == "b_talker"


def test_an_error_equals_the_command_lines(service, cli, clips, monkeypatch):
    monkeypatch.chdir(clips["b"].parent)
    answer = service.post("/v1/verify", a=clips["b"], b=clips["silence"])
    assert answer.status_code == 422
    assert answer.json() == cli("verify", "b.wav", "silence.wav", "--neural", "none")


def test_failures_have_statuses_and_codes(start_service, clips):
    service = start_service()

    def outcome(answer):
        assert str(service.store) not in answer.text
        return answer.status_code, *(answer.json()["error"][key] for key in ("code", "option"))

    post, client, route = service.post, service.client, "/v1/speakers/Ann/recordings"
    assert client.get("/v1/speakers").json() == []
    assert outcome(client.get("/v1/speakers/Ann")) == (404, "unknown_name", None)
    assert outcome(post("/v1/identify", audio=clips["b"])) == (409, "empty_store", None)
    post(route, audio=clips["a1"])
    assert outcome(post(route, audio=clips["b"])) == (409, "different_voice", "force")
    assert outcome(post(route, audio=clips["b"], froce=1)) == (422, "invalid_request", "froce")
    twice = post("/v1/identify", audio=[clips["a1"], clips["b"]])
    assert outcome(twice) == (422, "invalid_request", "audio")
    assert outcome(post(route, force=1)) == (422, "invalid_request", "audio")
    assert outcome(post(route, audio=("x.wav", b""))) == (422, "empty_audio", None)
    assert outcome(client.delete(f"{route}/0")) == (404, "unknown_recording", None)
    assert outcome(client.get("/v1/speakers/%00")) == (422, "bad_name", None)
    assert outcome(client.get("/v1/speakers/%ff")) == (422, "invalid_request", "name")
    assert outcome(client.get("/v2")) == (404, "not_found", None)
    assert outcome(client.get("/v1/verify")) == (405, "wrong_method", None)
    broken = {"content": b"?", "headers": {"Content-Type": "multipart/form-data; boundary=x"}}
    assert outcome(client.post(route, **broken)) == (400, "bad_request", None)
    assert post(route, audio=clips["b"], force="true").json()["recordings"] == 2
    service.store.write_bytes(b"no database" * 100)
    assert outcome(client.get("/v1/speakers")) == (500, "bad_store", None)


def test_a_choice_in_the_query_is_not_passed_over(service, clips):
    answer = service.post("/v1/verify?false_accept_rate=0.001", a=clips["a1"], b=clips["b"])
    assert answer.status_code == 422
    assert "form" in answer.json()["error"]["message"]


@pytest.mark.parametrize("name", ["a/recordings/b", "50%2F 李 ?#&+", "<b>'; DROP TABLE x--", " .."])
def test_names_stay_text(service, clips, name):
    route = f"/v1/speakers/{quote(name, safe='')}"
    assert service.post(f"{route}/recordings", audio=clips["b"], range="0-2").status_code == 200
    assert [each["name"] for each in service.client.get("/v1/speakers").json()] == [name.strip()]
    assert service.client.delete(route).json() == {"removed": name}


def test_words_are_the_command_lines(service, run, clips):
    words = service.post("/v1/verify", a=clips["a1"], b=clips["a2"], words="true").json()["words"]
    printed = run("verify", clips["a1"], clips["a2"], "--neural", "none")[1]
    assert all(each in printed for each in (words["statement"], *words["systems"].values()))
    assert f"ratio {words['ratio']} ('same' needs {words['threshold']})" in printed


def test_the_report_is_the_command_lines_and_names_stay_text(service, run, clips, tmp_path):
    known = shutil.copy(clips["a1"], tmp_path / "a&b.wav")
    answer = service.post("/v1/report", a=("C:\\cases\\a&b.wav", known.read_bytes()), b=clips["b"])
    assert answer.headers["content-disposition"].startswith("attachment")
    run("verify", known, clips["b"], "--neural", "none", "--report", tmp_path / "report.html")
    pages = answer.text.splitlines(), (tmp_path / "report.html").read_text().splitlines()
    (different,) = (ours for ours, theirs in zip(*pages, strict=True) if ours != theirs)
    assert "/v1/report" in different  # how it was asked for
    assert "a&amp;b.wav" in answer.text


def test_speech_is_measured_as_enrolment_counts_it(service, clips):
    measured = service.post("/v1/speech", audio=clips["a1"]).json()
    assert service.client.get("/v1/speakers").json() == []
    enrolled = service.post("/v1/speakers/Ann/recordings", audio=clips["a1"]).json()
    assert measured["enough"]
    assert measured["seconds"] == pytest.approx(enrolled["seconds"], abs=0.01)
    silence = service.post("/v1/speech", audio=clips["silence"]).json()
    assert (silence["seconds"], silence["enough"]) == (0, False)


def test_it_describes_itself_and_serves_the_examples(service, examples):
    about = answers.About(**service.client.get("/v1/service").json())
    assert (about.networks, about.limits) == ([], service.inside.limits)
    served = {each.name: service.client.get(each.url).content for each in about.examples}
    assert served == {path.name: path.read_bytes() for path in examples.glob("*.flac")}
