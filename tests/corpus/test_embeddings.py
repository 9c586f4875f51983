"""Files of embeddings, against Kaldi's own code."""

import kaldi_native_io as kaldi
import numpy as np
import pytest

from earwitness import EarwitnessError, Embeddings, read_embeddings

IDS, VECTORS = ("a/1", "Zoë", "7"), np.random.default_rng(0).normal(size=(3, 5)).astype("f4")


def same(path):
    read = read_embeddings(path)
    return read.ids == IDS and np.allclose(read.vectors, VECTORS, atol=1e-5)


@pytest.mark.parametrize("name", ["x.npz", "x.ark"])
def test_a_file_is_private_and_replaces_only_its_like(tmp_path, name):
    for _ in range(2):
        Embeddings(IDS, VECTORS, "net").save(path := tmp_path / name)
    assert (same(path), path.stat().st_mode & 0o077) == (True, 0)
    with path.open("wb") as file:
        np.savez(file, weights=VECTORS)
    with pytest.raises(EarwitnessError, match="exists, and is not"):
        Embeddings(IDS, VECTORS).save(path)


def test_kaldi_reads_our_archive(tmp_path):
    Embeddings(IDS, VECTORS).save(tmp_path / "x.ark")
    with kaldi.SequentialFloatVectorReader(f"ark:{tmp_path}/x.ark") as reader:
        read = {id: vector.tolist() for id, vector in reader}
    assert read == dict(zip(IDS, VECTORS.tolist(), strict=True))
    with pytest.raises(EarwitnessError, match="cannot hold the id 'a b'"):
        Embeddings(("a b",), VECTORS[:1]).save(tmp_path / "x.ark")


@pytest.mark.parametrize("mode", ["b", "t"])
@pytest.mark.parametrize("kind", ["FloatVector", "DoubleVector", "FloatMatrix"])
def test_we_read_kaldis_archives_and_scripts(tmp_path, mode, kind):
    with getattr(kaldi, f"{kind}Writer")(
        f"ark,{mode},scp:{tmp_path}/x.ark,{tmp_path}/x.scp"
    ) as out:
        for id, vector in zip(IDS, VECTORS.astype("f8" if "Double" in kind else "f4"), strict=True):
            out.write(id, vector[None] if "Matrix" in kind else vector)
    assert same(tmp_path / "x.ark")
    assert same(tmp_path / "x.scp")


def test_npz_files_as_people_save_them(tmp_path):
    path = tmp_path / "x.npz"
    np.savez_compressed(path, **dict(zip(IDS, VECTORS[:, None], strict=True)))
    assert same(path)
    np.savez(path, ids=[id.encode() for id in IDS], vectors=VECTORS.astype("f8"))
    assert same(path)
    for arrays, cause in (
        ({"ids": np.array(IDS, object), "vectors": VECTORS}, "never loaded"),
        ({"ids": IDS[:2], "vectors": VECTORS}, "one row for each id"),
        ({"ids": ["a", "b", "a"], "vectors": VECTORS}, "'a' has two vectors"),
        ({"names": IDS, "data": VECTORS}, "expected ids and vectors"),
    ):
        np.savez(path, **arrays)
        with pytest.raises(EarwitnessError, match=f"x.npz: .*{cause}"):
            read_embeddings(path)


@pytest.mark.parametrize("name", ["x.npz", "x.ark"])
def test_a_file_cut_short_is_refused_unless_it_ends_between_vectors(tmp_path, name):
    Embeddings(IDS, VECTORS).save(path := tmp_path / name)
    data, counts = path.read_bytes(), []
    for end in range(0, len(data), 1 if name == "x.ark" else 37):
        path.write_bytes(data[:end])
        try:
            counts.append(len(read_embeddings(path).ids))
        except EarwitnessError:
            continue
    assert counts == ([1, 2] if name == "x.ark" else [])


def test_no_command_in_a_script_is_run(tmp_path):
    (tmp_path / "x.scp").write_text(f"a touch {tmp_path}/ran |\n")
    with pytest.raises(EarwitnessError, match="line 1: expected `id archive:offset`"):
        read_embeddings(tmp_path / "x.scp")
    assert not (tmp_path / "ran").exists()
