import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from onnx import TensorProto, helper, numpy_helper, save

import earwitness
from earwitness.audio.held import hold_channels
from earwitness.audio.reader import RATE, read
from earwitness.audio.spans import intersect, total_length
from earwitness.voices.diarizer import DIARIZER

A, B = ((0, 5), (11, 16)), ((5.5, 10.5), (16.5, 21.5))


def lies_in(voice, spans):
    """Whether a voice fills most of these times, and hardly speaks outside them."""
    inside = total_length(intersect(voice.turns, spans))
    return inside > max(0.8 * total_length(spans), 0.95 * voice.seconds)


def test_two_voices_are_found_with_their_turns(call, engine):
    found = earwitness.diarize(call, model=engine)
    first, second = found.voices
    assert (found.recording, found.duration, found.networks) == ("the call", 22, [])
    assert (first.name, second.name) == ("1", "2")
    assert lies_in(first, A)
    assert lies_in(second, B)


def test_one_person_is_one_voice_and_silence_is_none(clips, engine):
    assert [len(engine.diarize((each, RATE)).voices) for each in clips.values()] == [1, 1, 1]
    assert engine.diarize((np.zeros(3 * RATE), RATE)).voices == ()
    assert engine.diarize((np.zeros(10), RATE)).voices == ()


@pytest.mark.parametrize("seconds", [3, 4, 5])
def test_a_few_seconds_of_one_person_are_one_voice(clips, engine, seconds):
    starts = [each[: seconds * RATE] for each in clips.values()]
    assert [len(engine.diarize((each, RATE)).voices) for each in starts] == [1, 1, 1]


@pytest.mark.parametrize("count", [1, 3])
def test_a_given_number_of_voices_is_kept_to(call, engine, count):
    assert len(earwitness.diarize(call, voices=count, model=engine).voices) == count


@pytest.mark.parametrize("count", [0, -1, 101, 1.5])
def test_a_number_that_counts_no_people_is_refused(call, engine, count):
    with pytest.raises(earwitness.EarwitnessError, match="from 1 to 100"):
        earwitness.diarize(call, voices=count, model=engine)


def test_turns_in_a_range_have_the_files_times(call, engine):
    first, second = engine.diarize(earwitness.excerpt(call, times="5.5-11,11-")).voices
    assert lies_in(first, B)
    assert lies_in(second, A[1:])


def test_voices_are_linked_across_the_pieces_of_a_long_recording(call):
    long = earwitness.Signal(np.tile(read(earwitness.Source(call)), 3), RATE)
    (first, second), end = replace(DIARIZER, piece=22).find(hold_channels(long))
    assert end == 66
    assert lies_in(first, tuple((a + t, b + t) for t in (0, 22, 44) for a, b in A))
    assert lies_in(second, tuple((a + t, b + t) for t in (0, 22, 44) for a, b in B))


def test_two_channels_are_two_voices_even_if_they_sound_alike_and_talk_at_once(clips, engine):
    stereo = np.stack([clips["a"][: 8 * RATE], clips["again"][: 8 * RATE]])
    voices = engine.diarize((stereo, RATE)).voices
    assert sorted(voice.channel for voice in voices) == [1, 2]
    assert all(lies_in(voice, ((0, 8),)) and voice.alone == voice.turns for voice in voices)


@pytest.mark.parametrize(("leak", "delay"), [(0, 0), (0.3, 0.003), (0.1, 0.2)])
def test_crosstalk_and_echo_are_no_further_voices(call, engine, tmp_path, leak, delay):
    mixed = read(earwitness.Source(call))
    is_left = np.arange(len(mixed)) / RATE % 11 < 5.5
    sides = np.stack([mixed * is_left, mixed * ~is_left], axis=1)
    sides += leak * np.roll(sides[:, ::-1], round(delay * RATE), axis=0)
    soundfile.write(path := tmp_path / "stereo.wav", sides, RATE)
    first, second = engine.diarize(path).voices
    assert (first.channel, second.channel) == (1, 2)
    assert lies_in(first, A)
    assert lies_in(second, B)


@pytest.mark.parametrize("suffix", ["rttm", "TextGrid", "json"])
def test_each_form_is_read_back_by_turns_and_can_be_written_again(call, engine, tmp_path, suffix):
    found, path = engine.diarize(call).renamed({"2": "Zoë Q"}), tmp_path / f"out.{suffix}"
    earwitness.write_turns(found, path)
    earwitness.write_turns(found, path)
    part = earwitness.excerpt(call, turns=path, talker="Zoë Q")
    assert np.array(part.spans) == pytest.approx(np.array(found.voices[1].alone))
    assert part.voices == 1


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[1]",
        '{"voices": []}',
        '{"recording": "a", "voices": [{"name": 1, "turns": [[2, 1]]}]}',
    ],
)
def test_other_json_is_refused_with_its_cause(tmp_path, text):
    (path := tmp_path / "turns.json").write_text(text)
    with pytest.raises(earwitness.EarwitnessError, match="not JSON as `diarize` writes it"):
        earwitness.read_turns(path, None)


def test_the_command_sets_a_bad_file_aside_and_prints_what_it_writes(run, call, tmp_path):
    (bad := tmp_path / "notes.wav").write_text("no audio")
    status, output, errors = run("diarize", call, bad, "-o", tmp_path / "out.json", "--json")
    assert (status, output) == (0, (tmp_path / "out.json").read_text())
    assert len(json.loads(output)["voices"]) == 2
    assert f"set aside {bad}" in errors


@pytest.mark.parametrize(
    ("output", "cause"),
    [("out.TextGrid", "one recording"), ("out.rttm", "are called"), ("out.txt", "wrong name")],
)
def test_an_output_that_cannot_hold_the_answer_is_refused_first(run, tmp_path, output, cause):
    status, _, errors = run("diarize", "a/call.wav", "b/call.wav", "-o", tmp_path / output)
    assert status == 2
    assert cause in errors


def test_the_segmentation_network_is_used_unless_no_network_is_wanted(call, tmp_path, monkeypatch):
    """This stand-in always hears two people at once."""
    logits = numpy_helper.from_array(np.tile(np.float32([-9] * 4 + [0, -9, -9]), (1, 589, 1)))
    ports = [
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, None)]
        for n in ("input_values", "logits")
    ]
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["logits"], value=logits)], "g", *ports
    )
    made = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    save(made, tmp_path / "segmentation.onnx")
    monkeypatch.setenv("EARWITNESS_NETWORKS", str(tmp_path))
    found = earwitness.diarize(call)
    assert found.networks == ["segmentation"]
    assert [voice.turns for voice in found.voices] == [((0, 22),)] * 2
    assert earwitness.diarize(call, neural="none").networks == []


def test_campplus_finds_the_same_two_voices(call, shared):
    engine = earwitness.Engine(neural=shared / "models/campplus.onnx")
    found = engine.diarize(call)
    assert found.networks == ["campplus"]
    assert [lies_in(*pair) for pair in zip(found.voices, (A, B), strict=True)] == [True, True]
