"""Timing a call, or a command with its peak memory."""

import os
import statistics
import subprocess
import sys
import time


def seconds(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run(label, arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "gardenpath", *arguments.split()]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, label
    elapsed = time.perf_counter() - start
    print(f"{label}: {elapsed:.2f} s, {usage.ru_maxrss / 2**20:.2f} GB", flush=True)
    return elapsed
