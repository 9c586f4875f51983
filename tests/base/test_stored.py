import gc
import weakref
from dataclasses import field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from earwitness.base.errors import EarwitnessError
from earwitness.base.files import atomic_write, write_text
from earwitness.base.outputs import SCORES
from earwitness.base.stored import LOCAL, Stored, deserialise, digest, remembered, serialise


class Box(Stored):
    content: object


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text()
    | arrays(st.sampled_from(["f2", "f4", "f8", "i1", "i4", "?"]), array_shapes(min_side=0)),
    lambda inner: (
        st.lists(inner).map(tuple)
        | st.dictionaries(st.sampled_from(["array", "class", "dict"]) | st.text(), inner)
        | st.builds(Box, inner)
    ),
    max_leaves=8,
)


def same(a, b):
    if isinstance(a, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=True)
    if isinstance(a, Box):
        return isinstance(b, Box) and same(a.content, b.content)
    if isinstance(a, dict):
        return list(a) == list(b) and same(tuple(a.values()), tuple(b.values()))
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(same, a, b, strict=True))
    return type(a) is type(b) and a == b


@given(VALUES, st.booleans())
def test_values_come_back_as_they_went_in(value, compact):
    back = deserialise(serialise(value, compact=compact))
    assert same(value, back)
    assert digest(back) == digest(value)


def test_keys_follow_content_and_not_layout():
    array = np.arange(6.0).reshape(2, 3)
    assert Box((array, array)).key == Box((np.asfortranarray(array), array.copy())).key
    assert Box(array).key != Box(array.reshape(3, 2)).key
    assert same(deserialise(serialise(array.T)), array.T)


def test_a_compact_file_holds_equal_arrays_once():
    array = np.arange(10_000.0)
    assert len(serialise([array, array.copy()], compact=True)) < 1.1 * array.nbytes


def test_a_damaged_cache_entry_is_made_again(tmp_path):
    path = tmp_path / "entry"
    assert remembered(path, lambda: 1) == remembered(path, lambda: 2) == 1
    path.write_bytes(path.read_bytes()[:-1])
    assert remembered(path, lambda: 3) == 3


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result"
    path.write_text("old")

    def fail():
        with atomic_write(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("result", "old")]


def test_an_unwritable_path_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EarwitnessError, match="file/result: cannot be written"):
        write_text(tmp_path / "file/result", "", SCORES)


def test_arrays_are_freed_without_the_cycle_collector():
    """The command line collects rarely, so a cycle here would hold every summary that it reads."""
    gc.disable()
    try:
        written = np.zeros(3)
        (read,) = deserialise(serialise([written]))
        alive = [weakref.ref(written), weakref.ref(read)]
        del written, read
        assert [each() for each in alive] == [None, None]
    finally:
        gc.enable()


def test_a_file_names_a_tag_and_every_field():
    class Tagged(Stored, tag="test-tagged"):
        size: int = 1
        place: str = field(default="", metadata=LOCAL)

    data = serialise(Tagged(2, "here"))
    assert b"Tagged" not in data
    assert vars(deserialise(data)) == {"size": 2, "place": ""}
    assert Tagged(2, "here").key == Tagged(2).key
    with pytest.raises(TypeError, match="other fields"):
        deserialise(data, lambda tree: tree | {"fields": {}})
    with pytest.raises(TypeError, match="already has the tag"):

        class Other(Stored, tag="test-tagged"):
            pass
