import datetime
import hashlib
import math
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earwitness
from earwitness import Particulars, excerpt
from earwitness.features.quality import Quality
from earwitness.fusion.evidence import conditions
from earwitness.report.validation import Trials
from earwitness.wording import ratio_text

EXAMPLES = Path(__file__).parents[2] / "examples"
FORMATS = Path(__file__).parents[1] / "formats"


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_case_files_report_records_every_input_and_no_folder(run, clips, words, tmp_path):
    (case := clips / "case.toml").write_text(
        """
        case = "</style><script>7"
        examiner = "<b>A & B"
        date = 2027-01-31
        population = "Women of the town"
        neural = "none"
        [[known]]
        name = "<i>Ann"
        file = "ann1.wav"
        [[questioned]]
        file = "call.wav"
        turns = "call.rttm"
        talker = "ann"
        range = "1-"
        [[questioned]]
        file = "interview.wav"
        talker = 2
        """
    )
    assert run("compare", case, "--report", tmp_path / "r.html", "--background", "Told so")[0] == 0
    page, tags, parser = (tmp_path / "r.html").read_text("utf-8"), [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(page)
    text = words(page)
    assert not {"script", "link"} & set(tags)
    assert page.count("</style>") == 1
    for expected in (
        "Case </style><script>7 Examiner <b>A & B Date 2027-01-31",
        "K1, known: <i>Ann",
        "Women of the town",
        "Told so",
        *(digest(clips / name) for name in ("case.toml", "ann1.wav", "call.wav", "call.rttm")),
        "chose the times “1-”. The examiner chose the times at which “ann” speaks alone",
        "Times used 0:01.0–0:06.0",
        "The program found 2 voices in it. The examiner chose voice 2. Voice 1, not chosen",
        "earwitness compare case.toml --report r.html --background 'Told so'",
        "The reference population is a general one",
        "fitted on the other groups only",
    ):
        assert expected in text
    assert "private folder" not in page
    assert str(tmp_path) not in page
    assert "decision" not in text.lower()


def test_verify_reports_a_decision_only_if_one_is_asked_for(run, clips, words, tmp_path):
    store, page = ("--store", tmp_path / "people.db"), tmp_path / "r.html"
    run("enroll", "Ann", clips / "ann1.wav", *store, "--neural", "none")
    command = "verify", clips / "ann3.wav", "--speaker", "Ann", *store, "--json"
    assert run(*command, "--report", page, "--prior", "0.01")[:2] == run(*command)[:2]
    text = words(page.read_text("utf-8"))
    assert "Decision under the rule that was asked for" in text
    assert "prior probability of 0.01" in text
    assert earwitness.Store(store[1]).recordings("Ann")[0].id in text
    assert datetime.date.today().isoformat() in text
    assert str(tmp_path) not in text


def test_several_voices_on_both_sides_get_a_table_of_pairs(engine, clips, words, tmp_path):
    with pytest.raises(earwitness.SeveralVoices) as raised:
        earwitness.verify(
            clips / "interview.wav", clips / "call.wav", model=engine, report=tmp_path / "r.html"
        )
    text = words((tmp_path / "r.html").read_text("utf-8"))
    rows = (
        f"Voice {pair.matched[1].name} Voice {pair.matched[0].name} {ratio_text(pair.llr)}"
        for pair in raised.value.pairs
    )
    assert " ".join(rows) in text
    assert "there is no single ratio" in text


def test_common_audio_is_shown_where_it_was_set_aside(engine, clips, words):
    samples = soundfile.read(clips / "later.wav")
    result = earwitness.compare([clips / "late.wav", samples], samples, model=engine)
    page = earwitness.case_report(result)
    assert page.count('<path class="aside"') == 2
    assert re.search(r"set aside 0:00\.\d–0:0[34]\.\d\. This audio is also in K1", words(page))
    assert "says nothing about who speaks in it" in words(page)


def test_the_timeline_numbers_voices_as_the_comparison_did(engine, words):
    a1, a2, b = (soundfile.read(EXAMPLES / f"voice-{n}.flac")[0] for n in ("a-1", "a-2", "b"))
    calls = [(np.r_[b[:96_000], own[-144_000:]], 16000) for own in (a1, a2)]
    page = earwitness.case_report(earwitness.compare(*calls, model=engine))
    assert words(page).count("found 2 voices in it. Set aside Voice 1, set aside Voice 2 0:00") == 2
    assert page.count('<path class="used"') == 2


def test_a_format_1_model_owns_up_to_its_validation(clips, words):
    model = FORMATS / "model-1-calibrated.ewm"
    sides = [excerpt(clips / name, voices=1) for name in ("ann1.wav", "call.wav")]
    result = earwitness.compare(*sides, model=model, particulars=Particulars(case="7"))
    text = words(earwitness.case_report(result))
    assert "holds no independent validation" in text
    assert "other groups only" not in text
    assert "a general one" not in text
    assert re.search(
        r"validated: .*longer side is 1[01]\.\d s, where the trials had 1.9 to 3.9", text
    )
    assert digest(model) in text


def test_the_figures_are_those_of_the_stored_trials():
    model = earwitness.load()
    fusion = model.backend.branches["telephone"].fusions[0]
    same, other = np.log([0.5, 4, 1e9]), np.log([1e-9, 0.1, 0.2, 2])
    validation = replace(fusion.validation, targets=same, nontargets=other)
    fusion = replace(fusion, validation=validation, bounds=(math.log(0.01), math.log(100)))
    trials = Trials.behind(model, "telephone", fusion)
    cost = np.log2([3, 1.25, 1.01]).mean() + np.log2([1.01, 1.1, 1.2, 3]).mean()
    assert trials.cllr == pytest.approx(cost / 2)
    assert trials.misleading == (1 / 3, 1 / 4)
    assert trials.shares(math.log(0.15)) == (0, 1 / 2)

    ((case,),) = conditions([Quality(600, 30, 4003)], [1], [Quality(10, 2, 4003)])
    measures = list(trials.place(case))
    assert [each.value for each in measures] == [
        "9.8 s",
        "600.0 s",
        "1",
        "2 dB",
        "30 dB",
        "4.0 kHz",
    ]
    assert [each.lies for each in measures] == [
        "within",
        "above",
        "within",
        "below",
        "within",
        "within",
    ]


def test_verify_without_a_report_loads_nothing_for_one(clips):
    program = (
        "import sys\nfrom earwitness.cli import main\ntry: main()\n"
        "finally: print({'matplotlib', 'jinja2', 'earwitness.report'} & set(sys.modules))"
    )
    words = "verify", clips / "ann1.wav", clips / "ann3.wav", "--neural", "none"
    done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert "likelihood ratio" in done.stdout
    assert done.stdout.endswith("set()\n")
