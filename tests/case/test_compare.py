import csv
import json
import shutil

import pytest

import earwitness
from earwitness import EarwitnessError, excerpt


def test_every_cell_is_what_verify_gives(engine, clips):
    known, questioned = (
        [clips / f"{n}.wav" for n in s] for s in (("interview", "ann1"), ("later", "call"))
    )
    findings = earwitness.compare(known, questioned, model=engine).findings
    for finding, (a, b) in zip(findings, [(a, b) for b in questioned for a in known], strict=True):
        try:
            expected = engine.verify(a, b)
        except earwitness.SeveralVoices as several:
            expected = several
        assert finding.outcome.to_json() == expected.to_json()
    assert [each.verdict is None for each in findings] == [False, False, True, False]
    assert "common audio was set aside" in findings[0].notes
    assert list(findings[3].notes) == ["voice 1 of the 2 in Q2 is the closest"]


def test_a_person_is_pooled_as_a_store_pools_them(engine, clips, tmp_path):
    own, questioned = [clips / "ann1.wav", clips / "ann2.wav"], clips / "ann3.wav"
    store = earwitness.Store(tmp_path / "people.db", model=engine)
    store.enroll("Enrolled", *own)
    result = earwitness.compare({"Ann": own}, questioned, speakers=["Enrolled"], store=store)
    pooled, enrolled = (each.verdict.llr for each in result.findings)
    assert enrolled == store.verify("Enrolled", questioned).llr
    assert pooled == pytest.approx(enrolled, abs=0.05)  # a store rounds its voiceprints
    assert [each.label for each in result.known[0].exhibits] == ["K1.1", "K1.2"]
    again = earwitness.compare({"Ann": own}, own[1], speakers=["Enrolled"], store=store)
    assert [each.support for each in again.findings] == ["the two are one recording"] * 2


def test_what_any_known_recording_shares_is_set_aside(engine, clips):
    known = {"Ann": [clips / "ann1.wav", clips / "late.wav"]}
    (finding,) = earwitness.compare(known, clips / "later.wav", model=engine).findings
    ends = [[round(end) for _, end in each.set_aside] for each in finding.hearings]
    assert ends == [[], [4], [4]]


def test_a_recording_is_no_evidence_about_itself(engine, clips):
    call = clips / "call.wav"
    questioned = [call, excerpt(call, talker=1), excerpt(call, talker=2)]
    result = earwitness.compare(excerpt(call, talker=1), questioned, model=engine)
    assert [each.identical for each in result.findings] == [True, True, False]
    llrs = [each["llr"] for each in result.to_json()["comparisons"]]
    assert llrs[:2] == [None, None]
    assert llrs[2] < 0


@pytest.mark.parametrize(
    ("known", "questioned", "message"),
    [
        ({"Ann": ["call"]}, {"Q": ["ann1"]}, "voice 2 .* choose the one that is Ann"),
        ({"Ann": ["ann1", "ann1"]}, {"Q": ["bob"]}, "one recording twice"),
        ({"Ann": []}, {"Q": ["bob"]}, "Ann: has no recording"),
        ({"Ann": ["ann1"]}, {"Q": ["bob", "ann2"]}, "not known to be of one person"),
        ({"Ann": ["ann1"]}, {}, "no questioned recording"),
        ({}, {"Q": ["bob"]}, "nobody known"),
        ({"Ann": ["absent"]}, {"Q": ["bob"]}, "absent.wav: no such file"),
    ],
)
def test_what_cannot_be_compared_is_refused(engine, clips, known, questioned, message):
    sides = (
        {name: [clips / f"{each}.wav" for each in own] for name, own in side.items()}
        for side in (known, questioned)
    )
    with pytest.raises(EarwitnessError, match=message):
        earwitness.compare(*sides, model=engine)


def test_the_command_takes_lists_and_names(run, clips, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(clips, tmp_path / "work"))
    shutil.copy("bob.wav", "=1+1,é.wav")
    command = "compare --known Ann=ann1.wav Ann=ann2.wav =1+1,é.wav --questioned=ann3.wav"
    status, output, _ = run(*command.split(), "--neural", "none", "--json", "-o", "table.csv")
    result = json.loads(output)
    assert status == 0
    assert [(s["name"], len(s["recordings"])) for s in result["known"]] == [
        ("Ann", 2),
        ("=1+1,é.wav", 1),
    ]
    assert "decision" not in output
    with open("table.csv", encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        rows = list(csv.DictReader(file))
    assert [row["known_name"] for row in rows] == ["Ann", "'=1+1,é.wav"]
    llrs = [each["llr"] for each in result["comparisons"]]
    assert [float(row["llr"]) for row in rows] == pytest.approx(llrs, abs=1e-4)
    assert llrs[0] > 0 > llrs[1]

    command = "compare --known ann1.wav --questioned call.wav --talker - --talker 2 --prior 0.01"
    _, output, _ = run(*command.split(), "--neural", "none", "-o", "table.csv")
    assert "Decision" in output
    assert "different speakers" in output


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare case.toml --known a.wav", "give either"),
        ("compare --known a.wav --questioned b.wav -o table.xlsx", "end it in .csv"),
        ("compare --known Ann=a.wav ANN=b.wav --questioned c.wav", "differ only in case"),
        ("compare --known a.wav --questioned b.wav --store x.db", "(--speaker)"),
        ("verify a.wav b.wav --examiner Me", "need --report"),
    ],
)
def test_a_wrong_command_is_refused_before_any_work(run, command, message):
    status, _, errors = run(*command.split())
    assert status == 2
    assert message in errors
