"""Timing a call, or a command with its peak memory."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time


def seconds(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(arguments):
    """Return the seconds and the peak gigabytes."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as printed:
        line = [sys.executable, "-m", "gardenpath", *shlex.split(arguments)]
        _, status, usage = os.wait4(subprocess.Popen(line, stdout=printed, stderr=printed).pid, 0)
        printed.seek(0)
        assert status == 0, printed.read()
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def run(label, arguments):
    elapsed, peak = command(arguments)
    print(f"{label}: {elapsed:.2f} s, {peak:.2f} GB", flush=True)
    return elapsed
