import pytest

from earwitness.base.errors import EarwitnessError, FormatError
from earwitness.corpus.trials import Trials, read_enrollments, read_trials


def rows(trials):
    labels = [None] * len(trials) if trials.is_target is None else trials.is_target.tolist()
    return [(*trials.pair(i), label) for i, label in enumerate(labels)]


def key_2006(segment, side, model, label):
    return f"{segment} 1conv4w x x 77 f {side} ENG x {model} x x x x x {label} Y N\n"


@pytest.mark.parametrize(
    "text",
    [
        "ann a target\nbob b nontarget\n",
        "1 ann a\n0 bob b",
        "ann a 1\nbob b 0\n",
        "\ufeff# key\r\n\r\nann  a\tTarget \r\nbob b NONTARGET # hard\r\n",
        "ann a target\rbob b non-target\r",
        "Trials for the spring evaluation\nann a tgt\nbob b imp\n",
        "Key 2024;;\n;;\nann;a;TRUE\nbob;b;FALSE\n;;\n",
        "ann, a, target,\nbob, b, nontarget,\n",
        'sep=;\n"Label";"Test";"Model ID";Notes\n1;a;ann;"two\nlines"\n0;b;bob\n',
        "Model and test list\nmodel,test,label\nann,a,yes\nmodel,test,label\nbob,b,no\n",
        "model test label\nann a target\nbob b nontarget\n",
        "ann a target 21.1 en\nbob b nontarget 7 de\n",
        "ann a target easy one\nbob b nontarget\n",
        "ann a true target\nbob b true nontarget\n",
        "1 ann a 21.1\n0 bob b 7\n",
        ",enroll,test,target\n0,ann,a,1.0\n1,bob,b,0.0\n",
    ],
)
def test_a_key_reads_the_same_however_it_was_saved(saved, text):
    assert rows(read_trials(saved(text))) == [("ann", "a", True), ("bob", "b", False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b\nc d\n", [("a", "b", None), ("c", "d", None)]),
        ("ann x\n", [("ann", "x", None)]),
        ("1 0 target\n0 1 nontarget\n", [("1", "0", True), ("0", "1", False)]),
        ("1 101 202\n0 101 1\n", [("101", "202", True), ("101", "1", False)]),
        ("1 id1/v/1.wav id2/w/2.wav\n", [("id1/v/1.wav", "id2/w/2.wav", True)]),
        ("0 my dir/1.wav b c.WAV\n", [("my dir/1.wav", "b c.WAV", False)]),
        ('ann "call one" target\n', [("ann", "call one", True)]),
        ("Ann Lee\tcall one\ttarget\n", [("Ann Lee", "call one", True)]),
        ("71 m abcd A\n72 f abcd b\n", [("71", "abcd:A", None), ("72", "abcd:B", None)]),
        ("71 m abcd target\n", [("71", "abcd", True)]),
        ("71 f tel/abcd.sph:B\n", [("71", "tel/abcd.sph:B", None)]),
        ("71 m abcd\n", [("71", "abcd", None)]),
        ("71,abcd,b,target,Y,N\n", [("71", "abcd:B", True)]),
        ("modelid\tsegmentid\tside\n71\tabcd\ta\n", [("71", "abcd:A", None)]),
        ("modelid\tsegment\ttargettype\tlang\n71\tab.sph\ttarget\ten\n", [("71", "ab.sph", True)]),
    ],
)
def test_each_form(saved, text, expected):
    assert rows(read_trials(saved(text))) == expected


def test_nist_2006_key_drops_bad_trials_and_gives_sex(saved):
    text = key_2006("abcd", "a", 71, "target") + key_2006("gone", "a", 70, "bad")
    trials = read_trials(saved(text + key_2006("abcd", "B", 72, "nontarget")))
    assert rows(trials) == [("71", "abcd:A", True), ("72", "abcd:B", False)]
    assert trials.models == ("71", "72")
    assert trials.sex.tolist() == ["f", "f"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("model,test\n", "header but no rows"),
        ("x y targt\nx z target\n", "line 1: 'targt' is not a label"),
        ("x y\nx z target\nx w target\n", "line 1: has 2 columns"),
        ("x y target\n" * 999 + "\nx y maybe\n", "line 1001: 'maybe'"),
        ("x y target\nx my file target\n", "line 2: has 4 columns"),
        ("1 7 0\n0 8 1\n", "line 1: could be .* naming the columns"),
        ("model,test\nx,\n", "line 2: a name is missing"),
        ("model,test,test\nx,y,z\n", "two columns are named 'test'"),
        ("x,y\nmodel,test\nx,z\n", "line 1: is above the header"),
        ('model,test\nx,"y\nx,z\n', "line 2: a quotation mark is not closed"),
        ("model,test,sex\nx,y,1\n", "line 2: '1' is not a sex"),
    ],
)
def test_what_is_wrong_is_named_with_its_line(saved, text, message):
    with pytest.raises(FormatError, match=rf"list\.txt.*{message}"):
        read_trials(saved(text))


def test_files_that_are_not_utf8_text(tmp_path):
    (tmp_path / "wide").write_text("x y target\n", encoding="utf-16")
    for name, cause in [("wide", "save it as UTF-8"), ("absent", "No such"), (".", "directory")]:
        with pytest.raises(FormatError, match=cause):
            read_trials(tmp_path / name)


def test_a_spreadsheet_error_is_not_a_comment(saved):
    assert read_trials(saved("model,test\n#N/A,y\n#x,y\n")).models == ("#N/A",)


def test_trials_of_pairs():
    trials = Trials.of([("b", "x"), ("a", "x"), ("b", "y")], [1, 0, 0])
    assert (trials.models, trials.tests) == (("b", "a"), ("x", "y"))
    assert rows(trials) == [("b", "x", True), ("a", "x", False), ("b", "y", False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ann a b # two\nbob c\nann b d\n", {"ann": ("a", "b", "d"), "bob": ("c",)}),
        ("Ann Lee;a 1.wav;b\nbob;c;\n", {"Ann Lee": ("a 1.wav", "b"), "bob": ("c",)}),
        ("71 ab.sph:A,cd.sph:B\n72 ef.sph\n", {"71": ("ab.sph:A", "cd.sph:B"), "72": ("ef.sph",)}),
        ("71 ab.sph:A,cd.sph:B\n", {"71": ("ab.sph:A", "cd.sph:B")}),
        (
            "71 f ab.sph:B\n72 m cd.sph:A ef.sph:B\n",
            {"71": ("ab.sph:B",), "72": ("cd.sph:A", "ef.sph:B")},
        ),
        ("71 f ab.sph:A,cd.sph:B\n", {"71": ("ab.sph:A", "cd.sph:B")}),
        ("ann f g\n", {"ann": ("f", "g")}),
        ("modelid\tsegmentid\n71\tab\n71\tcd\n", {"71": ("ab", "cd")}),
        ("modelid\tsegment\tside\n71\tab\tb\n", {"71": ("ab:B",)}),
        ("Zoe\u0308 a\nZo\u00eb b\n", {"Zo\u00eb": ("a", "b")}),
    ],
)
def test_enrollments(saved, text, expected):
    assert read_enrollments(saved(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"), [("ann a\nbob\n", "line 2"), ("ann a\nANN b\n", "line 2.*only in case")]
)
def test_bad_enrollments(saved, text, message):
    with pytest.raises(FormatError, match=message):
        read_enrollments(saved(text))


def test_real_lists(shared):
    trials = read_trials(shared / "calls/eval/trials-multi")
    assert (len(trials), trials.is_target.sum()) == (11_950, 235)
    assert set(trials.models) <= set(read_enrollments(shared / "calls/eval/enrollments-multi"))


@pytest.mark.parametrize(
    "text",
    [
        "name,recordings,,\nann,a,b,c\n",
        "name,recordings\nann,a,b,c\n",
        "name recordings\nann a b c\n",
        'name,recordings,note\nann,"a, b, c",fine\n',
        "name,file 1,file 2,file 3,note\nann,a,b,c,fine\n",
        "name,recording,Unnamed: 2,Unnamed: 3\nann,a,b,c\n",
    ],
)
def test_every_recording_under_a_header_is_enrolled(saved, text):
    assert read_enrollments(saved(text)) == {"ann": ("a", "b", "c")}


def test_a_cell_that_may_be_a_recording_is_not_dropped(saved):
    with pytest.raises(FormatError, match="line 2: 'b' is in a column without a name"):
        read_enrollments(saved("name,recording,note\nann,a,fine,b\n"))
    with pytest.raises(FormatError, match="line 2: 'b' is in a column without a name"):
        read_enrollments(saved(",recordings,name\nb,a,ann\n"))


@pytest.mark.parametrize(
    "line",
    ["{} {} {label}", "{} {} {attack} {label}", "{} {} alaw tx {attack} {label} notrim eval"],
)
def test_spoof_trials_are_counted_and_set_aside(saved, line, caplog):
    listed = [("c", "A07", "spoof"), ("a", "bonafide", "target"), ("b", "bonafide", "nontarget")]
    text = "\n".join(line.format("ann", test, attack=a, label=b) for test, a, b in listed)
    trials = read_trials(saved(text))
    assert (rows(trials), trials.spoofs) == ([("ann", "a", True), ("ann", "b", False)], 1)
    assert "1 spoof trials are set aside" in caplog.text


def test_the_columns_can_be_named(saved):
    path = saved("1 7 0\n0 8 1\n")
    with pytest.raises(FormatError) as caught:
        read_trials(path)
    assert (caught.value.code, caught.value.option) == ("ambiguous_columns", "columns")
    assert rows(read_trials(path, columns="label,model,test")) == [
        ("7", "0", True),
        ("8", "1", False),
    ]
    assert rows(read_trials(path, columns="_ test model")) == [("0", "7", None), ("1", "8", None)]
    for columns in ("model,label", "model,test,test", "model,test,lable"):
        with pytest.raises(EarwitnessError, match="does not describe the columns"):
            read_trials(path, columns=columns)
