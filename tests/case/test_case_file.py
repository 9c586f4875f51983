import datetime
import hashlib

import pytest

from earwitness import Costs, EarwitnessError, Source, read_case

SECTIONS = '[[known]]\nfile = "ann1.wav"\n[[questioned]]\nfile = "call.wav"\n'


def test_a_case_file_names_everything_from_its_own_folder(clips):
    digest = hashlib.sha256((clips / "ann1.wav").read_bytes()).hexdigest()
    text = f"""
        case = 2714
        date = 2027-01-31
        model = "models/case.ewm"
        neural = "none"
        prior = 0.5
        [[known]]
        speaker = "Bob"
        [[known]]
        name = "Zoe\u0308"
        file = "ann1.wav"
        sha256 = "{digest.upper()}"
        [[known]]
        name = "Zoë "
        file = "call.wav"
        turns = "call.rttm"
        talker = "ann"
        range = "2-"
        [questioned]
        file = "interview.wav"
        talker = 2
        voices = 2
        channel = "A"
    """
    (path := clips / "whole.toml").write_text(text, "utf-8-sig", newline="\r\n")
    case = read_case(path)
    assert [(each.name, len(each.recordings)) for each in case.known] == [("Zoë", 2), ("Bob", 0)]
    assert case.known[0].recordings[1].spans == ((2, 6),)
    assert case.questioned[0].recordings == (
        Source(clips / "interview.wav", 1, voices=2, talker="2"),
    )
    assert (case.particulars.case, case.particulars.date) == ("2714", datetime.date(2027, 1, 31))
    assert (case.model, case.neural) == (clips / "models/case.ewm", "none")
    assert case.costs == Costs(prior=0.5)
    assert case.file == ("whole.toml", hashlib.sha256(path.read_bytes()).hexdigest())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"has no \[\[known\]\] section"),
        ("examiner = “Me”\n" + SECTIONS, "line 1.*straight quotes"),
        ('examinor = "Me"\n' + SECTIONS, "did you mean examiner"),
        ('date = "01/02/2027"\n' + SECTIONS, "such as 2027-01-31"),
        ("prior = true\n" + SECTIONS, "prior must be a number"),
        ('known = ["a.wav"]', "known 1: must be a section"),
        (SECTIONS + 'examiner = "Me"', "questioned 1: examiner belongs at the top"),
        (SECTIONS + "voices = 0", "voices must be a whole number above 0"),
        (SECTIONS + 'channel = "middle"', "questioned 1: 'middle' is not a channel"),
        (SECTIONS + 'range = "9-2"', "questioned 1: the range '9-2'"),
        (SECTIONS + 'turns = "labels\\new.rttm"', "backslash"),
        (SECTIONS + f'sha256 = "{"0" * 64}"', "is not the file that the case names"),
        (SECTIONS + '[[known]]\nname = "Ann"', "known 2: names no recording"),
        (SECTIONS + '[[known]]\nspeaker = "Ann"\nfile = "bob.wav"', "takes no other key"),
        ("#" * (2**20 + 1), "larger than 1 MB"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(clips, text, message):
    (path := clips / "wrong.toml").write_text(text, "utf-8")
    with pytest.raises(EarwitnessError, match=rf"wrong\.toml.*{message}"):
        read_case(path)
