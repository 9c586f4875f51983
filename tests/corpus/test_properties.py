import csv
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from earwitness.base.errors import EarwitnessError
from earwitness.corpus.read import read_corpus
from earwitness.corpus.scores import Scores, align, read_scores, write_scores
from earwitness.corpus.trials import Trials, read_enrollments, read_trials

ids = st.text("abfm01_/-.", max_size=4).map("x{}7".format)
names = st.text("ab1é語\xa0\u2028=+-@#'\",; \t\r\n", min_size=1, max_size=5)
numbers = st.floats(-1e6, 1e6) | st.just(np.nan)
pieces = [*' \t,;\n\r"#|:01ab', "model", "test", "path", "start", "target", "bad", "0.5", "x.wav"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("lists") / "list"


@given(
    rows=st.lists(st.tuples(ids, ids, st.booleans()), min_size=1, max_size=8),
    delimiter=st.sampled_from([" ", "  ", "\t", ",", ", ", ";"]),
    newline=st.sampled_from(["\n", "\r\n", "\n\n", " \n# note\n"]),
    words=st.sampled_from([("nontarget", "target"), ("NonTarget", "Target"), ("0", "1")]),
    start=st.sampled_from(["", "\ufeff", "Spring\n"]),
    header=st.booleans(),
    order=st.sampled_from([(0, 1, 2), (2, 0, 1)]),
)
def test_a_key_survives_any_way_of_saving(
    path, rows, delimiter, newline, words, start, header, order
):
    table = [("model", "test", "label")] * header + [(m, t, words[y]) for m, t, y in rows]
    text = start + newline.join(delimiter.join(row[i] for i in order) for row in table)
    path.write_bytes(text.encode())
    trials = read_trials(path)
    assert [(*trials.pair(i), y) for i, y in enumerate(trials.is_target)] == rows


@settings(max_examples=150)
@given(st.lists(st.tuples(names, names, numbers), min_size=1, max_size=5))
@example([("=1+1", "'=x", 1.0), ("#a", 'a\t"b', np.nan), ("'tis", ",", 0.0), (";\r1", "x", 0)])
def test_any_name_stays_text_and_reads_back(path, rows):
    pairs, llr = [row[:2] for row in rows], np.array([row[2] for row in rows])
    path.unlink(missing_ok=True)  # another test's list, which scores may not replace
    write_scores(Scores(Trials.of(pairs), {"llr": llr}), path)
    with path.open(encoding="utf-8", newline="") as file:
        cells = list(csv.reader(file, delimiter="\t"))[1:]
    assert [len(row) for row in cells] == [3] * len(rows)
    assert not any(cell[0] in "=+-@\t\r" for row in cells for cell in row[:2])
    scores = read_scores(path)
    assert [scores.trials.pair(i) for i in range(len(rows))] == pairs
    assert_allclose(scores.columns["llr"], llr, rtol=0, atol=1e-6)


@given(st.data())
def test_align_equals_a_dictionary_lookup(data):
    pair = st.tuples(st.sampled_from("abcd"), st.sampled_from("wxyz"))
    scored = data.draw(st.dictionaries(pair, numbers, min_size=1))
    key = data.draw(st.permutations([next(iter(scored)), *data.draw(st.lists(pair))]))
    scores = Scores(Trials.of(scored), {"llr": np.array(list(scored.values()))})
    aligned = align(scores, Trials.of(key)).columns["llr"]
    assert_array_equal(aligned, [scored.get(trial, np.nan) for trial in key])


@settings(max_examples=300)
@given(st.lists(st.sampled_from(pieces), max_size=30).map("".join))
def test_any_text_gives_rows_or_a_clear_error(path, text):
    path.write_bytes(text.encode())
    for read in (read_trials, read_enrollments, read_scores, read_corpus):
        with suppress(EarwitnessError):
            assert read(path)
