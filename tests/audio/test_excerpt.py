import math

import numpy as np
import pytest

from earwitness import EarwitnessError, Source, excerpt


@pytest.fixture
def labels(tmp_path):
    def write(*turns):
        lines = (
            f"SPEAKER call {c} {a} {b - a} <NA> <NA> {who} <NA> <NA>\n" for c, a, b, who in turns
        )
        (tmp_path / "turns.rttm").write_text("".join(lines))
        return tmp_path / "turns.rttm"

    return write


@pytest.fixture
def call(encode):
    return encode("call.wav", np.zeros((2, 160)))


@pytest.mark.parametrize("sides", ["12", "AB", "01"])
def test_an_rttm_says_which_channel_a_talker_is_on(call, labels, sides):
    turns = labels((sides[0], 0, 6, "ann"), (sides[1], 4, 9, "bob"), (sides[1], 8, 12, "cy"))
    assert excerpt(call, turns=turns, talker="ann") == Source(call, 1, ((0, 6),), voices=1)
    assert excerpt(call, turns=turns, talker="bob") == Source(call, 2, ((4, 8),), voices=1)
    assert excerpt(call, turns=turns, channel=1) == Source(call, 1, ((0, 6),), voices=1)
    with pytest.raises(EarwitnessError, match="'bob' does not speak on channel 1"):
        excerpt(call, turns=turns, talker="bob", channel=1)


def test_sides_that_were_mixed_overlap(encode, labels):
    mono, turns = encode("call.wav", np.zeros(160)), labels((1, 0, 6, "ann"), (2, 4, 9, "bob"))
    assert excerpt(mono, turns=turns, talker="bob") == Source(mono, None, ((6, 9),), voices=1)


def test_one_name_on_two_channels_may_be_two_people(call, labels):
    turns = labels((1, 0, 6, "spk0"), (2, 4, 9, "spk0"))
    assert excerpt(call, turns=turns, channel=2) == Source(call, 2, ((4, 9),), voices=1)
    with pytest.raises(EarwitnessError) as caught:
        excerpt(call, turns=turns, talker="spk0")
    assert (caught.value.code, caught.value.option) == ("several_channels", "channel")


@pytest.mark.parametrize("side", [0, 1, "<NA>"])
def test_a_diarisers_constant_is_no_channel(call, labels, side):
    turns = labels((side, 0, 6, "ann"))
    assert excerpt(call, turns=turns).channel is None
    assert excerpt(call, turns=turns, channel=2).channel == 2


def test_conditions_combine(call, labels):
    turns = labels((1, 0, 6, "ann"), (1, 8, 20, "ann"))
    assert excerpt(call, times="-2,5-", turns=turns).spans == ((0, 2), (5, 6), (8, 20))
    assert excerpt(Source(call, spans=((3, math.inf),)), times="0-4,9-").spans == (
        (3, 4),
        (9, math.inf),
    )
    with pytest.raises(EarwitnessError, match="no turn within 6-8"):
        excerpt(call, times="6-8", turns=turns)
    with pytest.raises(EarwitnessError) as caught:
        excerpt(call, talker="ann")
    assert caught.value.option == "turns"


def test_a_renamed_file_and_one_with_no_name(call, labels):
    turns, renamed = labels((1, 0, 6, "ann")), call.rename(call.with_name("exhibit.wav"))
    assert excerpt(renamed, turns=turns, recording="call").spans == ((0, 6),)
    assert excerpt(renamed.read_bytes(), turns=turns).spans == ((0, 6),)
