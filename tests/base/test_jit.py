import importlib.util
import logging
import sys
from pathlib import Path

import numba
import pytest

from earwitness.base import jit

SOURCE = "from earwitness.base.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Import a module with one kernel afresh, as a new process would."""
    (tmp_path / "loops.py").write_text(SOURCE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def start():
        spec = importlib.util.spec_from_file_location("loops", tmp_path / "loops.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "loops", module)
        spec.loader.exec_module(module)
        return module.double

    return start


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: b[:40], lambda b: bytes(len(b))])
def test_a_damaged_cache_is_made_again(start, tmp_path, suffix, damage):
    start()(1)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert start()(2) == 4
    mended = start()
    assert mended(3) == 6
    assert mended.stats.cache_hits


def test_kernels_run_where_nothing_can_be_written(start, tmp_path, monkeypatch, caplog):
    """A file in each folder's place stops even the superuser."""
    (tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    jit._explain_delay.cache_clear()
    with caplog.at_level(logging.INFO, "earwitness"):
        assert start()(2) == start()(2) == 4
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1


def test_kernels_run_when_the_cache_fails_later(start):
    double = start()
    folder = Path(double.stats.cache_path)
    folder.rename(folder.with_name("gone"))
    folder.touch()
    assert double(2) == 4
