import numpy as np
import pytest
from numpy.testing import assert_array_equal

from earwitness.base.errors import FormatError
from earwitness.corpus.scores import Scores, align, read_scores, write_scores
from earwitness.corpus.trials import Trials, read_trials


@pytest.mark.parametrize(
    ("text", "column", "labels"),
    [
        ("ann x 1.5\nbob y -2\n", "score", None),
        ("1.5 ann x\n-2e0 bob y\n", "score", None),
        ("ann x 1,5\nbob y -2,0\n", "score", None),
        ("Scores;;\nann;x;1,5\nbob;y;−2\n", "score", None),
        ("ann x 1.5 target\nbob y -2 nontarget\n", "score", [True, False]),
        ("ann x 1 1.5\nbob y 0 -2.0\n", "score", [True, False]),
        ("ann x 1.5 target 21.1 0.2\nbob y -2 nontarget 23.3 0.1\n", "score", [True, False]),
        (
            "ann x bonafide target 1.5\nc z A07 spoof 1\nbob y bonafide nontarget -2\n",
            "score",
            [True, False],
        ),
        ("index,model,test,plda\n7,ann,x,1.5\n3,bob,y,-2\n", "plda", None),
        ("Unnamed: 0,model,test,plda\n7,ann,x,1.5\n3,bob,y,-2\n", "plda", None),
        ("ann ann x 1.5\nbob ann y -2\n", "score", [True, False]),
        ("model\ttest\tllr\nann\tx\t1.5\nbob\ty\t-2\n", "llr", None),
        ('Model,Test,Note,Cosine\nann,x,ok,"1,5"\nbob,y,,-2\n', "Cosine", None),
    ],
)
def test_each_form(saved, text, column, labels):
    scores = read_scores(saved(text))
    assert [scores.trials.pair(i) for i in range(2)] == [("ann", "x"), ("bob", "y")]
    assert {name: values.tolist() for name, values in scores.columns.items()} == {column: [1.5, -2]}
    assert_array_equal(scores.trials.is_target, labels)


def test_llr_comes_first_and_empty_cells_are_unscored(saved):
    scores = read_scores(saved("model\ttest\tz\tLLR\ta\nm\tx\t1\t2\t3\nm\ty\t\t\t\nm\tz\n"))
    assert list(scores.columns) == ["llr", "z", "a"]
    assert_array_equal(scores.columns["llr"], [2, np.nan, np.nan])


def test_numeric_names(saved):
    assert read_scores(saved("7 8 0.5\n")).trials.pair(0) == ("7", "8")
    assert read_scores(saved("0.5 7 8\n")).trials.pair(0) == ("7", "8")
    with pytest.raises(FormatError, match="could be `model test score` or `score model test`"):
        read_scores(saved("7 8 9\n"))
    assert read_scores(saved("7 8 9\n"), Trials.of([("8", "9")])).columns["score"] == [7]
    assert read_scores(saved("7.1 8 9\n"), Trials.of([("7.1", "8")])).columns["score"] == [9]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m x 1.5\n" * 700 + "m y high\n", "line 701: 'high' is not a finite number"),
        ("m x 1.5\nm y -inf\n", "line 2: '-inf'"),
        ("m\tx\t1,234\nm\ty\t5.6\n", "line 2.*mixes points and commas"),
        ("model,test,llr\nm,x,1,5\n", "line 2: has 4 columns"),
        ("model,test,label\nm,x,target\n", "no column holds scores"),
        ("m x target\n", "line 1: expected"),
    ],
)
def test_bad_scores(saved, text, message):
    with pytest.raises(FormatError, match=message):
        read_scores(saved(text))


@pytest.mark.parametrize(
    ("form", "text"),
    [
        (
            "tsv",
            "model\ttest\tllr\tgmm\n71\tab:A\t3.000000\t0.123457\n72\tab:B\t\t\n"
            "72\tcd:B\t2.000000\t1.000000\n",
        ),
        ("kaldi", "71 ab:A 3.000000\n72 cd:B 2.000000\n"),
        ("nist", "modelid\tsegmentid\tside\tLLR\n71\tab\ta\t3.000000\n72\tcd\tb\t2.000000\n"),
        (
            "nist2006",
            "1conv4w n 1conv4w m 71 ab a t 3.000000\n1conv4w n 1conv4w f 72 cd b f 2.000000\n",
        ),
    ],
)
def test_written_forms_read_back(saved, tmp_path, form, text):
    trials = read_trials(saved("71 m ab A\n72 f ab B\n72 f cd B\n"))
    columns = {"llr": np.array([3, np.nan, 2]), "gmm": np.array([0.1234567, np.nan, 1])}
    write_scores(Scores(trials, columns), tmp_path / "out", form)
    assert (tmp_path / "out").read_text() == text
    first, *_ = align(read_scores(tmp_path / "out"), trials).columns.values()
    assert_array_equal(first, columns["llr"])


@pytest.mark.parametrize(("form", "message"), [("kaldi", "'Ann Lee'"), ("nist2006", "sex")])
def test_a_form_that_cannot_hold_the_scores_leaves_the_old_file(saved, form, message):
    path = saved("old")
    with pytest.raises(FormatError, match=message):
        write_scores(Scores(Trials.of([("Ann Lee", "x")]), {"llr": np.ones(1)}), path, form)
    assert path.read_text() == "old"


def test_align_follows_the_key(saved):
    scores = read_scores(saved("m y.wav 2.5\nn x 9.5\nm x 1.5\nm x 1.5\nm z 4.5\n"))
    key = Trials.of([("m", "x:A"), ("m", "z:B"), ("m", "y")], [True, False, False])
    aligned = align(scores, key)
    assert aligned.trials is key
    assert_array_equal(aligned.columns["score"], [1.5, np.nan, 2.5])


@pytest.mark.parametrize(
    ("text", "labels", "message"),
    [
        ("m x 1.5\nm x 2.5\n", [1, 1], "two different scores"),
        ("m x 1.5\n", [1, 0], "two different labels"),
        ("x m 1.5\n", [1, 1], "no trial in common"),
    ],
)
def test_align_refuses(saved, text, labels, message):
    with pytest.raises(FormatError, match=message):
        align(read_scores(saved(text)), Trials.of([("m", "x")] * 2, labels))


def test_real_four_column_file(shared):
    path = shared / "formats/scores/dev-4col.txt"
    plain = np.loadtxt(path, str)
    scores = read_scores(path)
    assert_array_equal(scores.trials.is_target, plain[:, 0] == plain[:, 1])
    assert_array_equal(scores.columns["score"], plain[:, 3].astype(float))


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        ("n,duration,score", ["score", "duration"]),
        ("trial,snr,cosine_score", ["cosine_score", "snr"]),
        ("k,Duration (s),plda", ["plda", "Duration (s)"]),
        ("id,score,LLR", ["llr", "score"]),
    ],
)
def test_the_main_column_is_the_score_and_an_index_is_no_system(saved, headings, expected):
    rows = "".join(f"m,t{row},{row},{7 - row},{row}.5\n" for row in range(3))
    assert list(read_scores(saved(f"model,test,{headings}\n{rows}")).columns) == expected


def test_the_columns_can_be_named(saved):
    scores = read_scores(saved("7 8 0.1 0.2 9\n"), columns="test,model,_,score")
    assert (scores.trials.pair(0), scores.columns["score"].tolist()) == (("8", "7"), [0.2])


def test_nists_form_has_a_side_only_if_the_trials_do(saved, tmp_path):
    trials = read_trials(saved("modelid\tsegmentid\n71\tab.flac\n"))
    write_scores(Scores(trials, {"llr": np.ones(1)}), tmp_path / "out", "nist")
    assert (tmp_path / "out").read_text() == "modelid\tsegmentid\tLLR\n71\tab.flac\t1.000000\n"
