import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from earwitness.base.errors import CorpusError, EarwitnessError
from earwitness.parallel.processes import MANY_TASKS
from earwitness.parallel.workers import start_workers


def test_only_a_long_job_moves_to_processes_and_they_end_with_it(tmp_path):
    def where(count):
        numbers, pids = zip(*workers.map(lambda n: (n, os.getpid()), range(count)), strict=True)
        assert numbers == tuple(range(count))
        return set(pids)

    with start_workers(2, scratch=tmp_path) as workers:
        assert where(MANY_TASKS - 1) == {os.getpid()}
        others = where(MANY_TASKS + 5) | where(3)
    assert os.getpid() not in others
    assert not any(map(psutil.pid_exists, others))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("killed", "message"), [(False, "as raised"), (True, "use fewer jobs")])
def test_a_failure_in_a_process_is_a_plain_error(tmp_path, killed, message):
    def fault():
        if killed:
            os.kill(os.getpid(), 9)
        raise CorpusError("as raised")

    with start_workers(2, scratch=tmp_path) as w, pytest.raises(EarwitnessError, match=message):
        list(w.map(lambda n: n == 7 and fault(), range(MANY_TASKS)))


def test_a_process_that_may_have_no_children_keeps_to_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with start_workers(2, scratch=tmp_path) as workers:
        assert set(workers.map(lambda _: os.getpid(), range(MANY_TASKS))) == {os.getpid()}


def test_a_script_needs_no_main_guard_and_an_interrupt_ends_its_workers_quietly(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import os, signal, time
from earwitness.parallel.workspace import open_workspace
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts by ignoring it
print("started", flush=True)
try:
    with open_workspace(2) as space:
        tasks = range({MANY_TASKS})
        for pid in space.workers.map(lambda n: time.sleep(n * 60) or os.getpid(), tasks):
            print(pid, flush=True)
except KeyboardInterrupt:
    pass
""")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], text=True, **options) as script:
        assert script.stdout.readline() == "started\n"
        worker = int(script.stdout.readline())
        for pid in (worker, script.pid):
            os.kill(pid, signal.SIGINT)
        assert script.communicate(timeout=30) == ("", "")
    assert not psutil.pid_exists(worker)


def test_processes_import_nothing_from_the_current_folder(tmp_path):
    (tmp_path / "signal.py").write_text("open('imported', 'w')")
    script = f"""
import os
from earwitness.parallel.workspace import open_workspace
with open_workspace(2) as space:
    print(max(space.workers.map(abs, range({MANY_TASKS}))), "PYTHONSAFEPATH" in os.environ)
"""
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/run.py").write_text(script)
    said = subprocess.check_output([sys.executable, "scripts/run.py"], cwd=tmp_path, text=True)
    assert said == f"{MANY_TASKS - 1} False\n"
    assert not (tmp_path / "imported").exists()


def test_workers_end_with_a_parent_that_is_killed_and_remove_its_voiceprints(tmp_path):
    script = f"""
import os, time
from earwitness.parallel.workspace import open_workspace
with open_workspace(2, cache={str(tmp_path)!r}) as space:
    for _ in space.workers.map(lambda n: time.sleep(n * 60), range({MANY_TASKS})):
        print(space.scratch, flush=True)
"""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **options) as parent:
        scratch = Path(parent.stdout.readline().strip())
        assert len(psutil.Process(parent.pid).children()) >= 2
        assert scratch.is_dir()
        parent.kill()
        parent.communicate(timeout=30)  # the pipes stay open for as long as any child lives
    assert not scratch.exists()
