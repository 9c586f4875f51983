"""Timing the command line as a whole process."""

import subprocess
import sys

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
# The system keeps the peak of the largest process only, so the sum over workers is sampled.
_MEASURE = """
import contextlib, psutil, resource, subprocess, sys, threading, time
sums = [0]
def sample():
    while True:
        time.sleep(0.5)
        with contextlib.suppress(psutil.Error):
            sums.append(sum(each.memory_info().rss for each in psutil.Process().children(True)))
threading.Thread(target=sample, daemon=True).start()
start = time.perf_counter()
if subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode not in (0, 1):
    sys.exit(1)
largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
print(time.perf_counter() - start, max(largest, *sums) / 2**20)
"""


def whole_process(*arguments: object) -> tuple[float, float]:
    """Wall-clock seconds and peak megabytes of one command and its workers, on Linux."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "earwitness"]
    seconds, megabytes = subprocess.check_output([*command, *map(str, arguments)]).split()
    return float(seconds), float(megabytes)
