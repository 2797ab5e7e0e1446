"""What the benchmarks share."""

import os
import platform
import shutil
import subprocess
import sys
import time

import numpy as np
import psutil


def machine():
    return f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, numpy {np.__version__}"


def best_times(*functions, repeats=3):
    """Return each function's best time. They take turns, so that a noisy spell hits all alike."""
    times = [[] for _ in functions]
    for _ in range(repeats):
        for function, own in zip(functions, times, strict=True):
            start = time.perf_counter()
            function()
            own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def copy_to_disk(source, target):
    """A save reaches the disk before it says so, and so does this copy."""
    shutil.copyfile(source, target)
    with target.open("rb") as file:
        os.fsync(file.fileno())


def in_own_process(*arguments):
    """Run Python with these arguments. Return its seconds, and the peak megabytes of it and its children."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            peak = max(
                peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
            )
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, peak / 1e6


def report(what, figure, target="", met=True):
    print(
        f"| {what.replace('  ', '… ', what.startswith('  '))} | {figure} | {target}{'' if met else ': **missed**'} |",
        flush=True,
    )


def ratio(mine, peer):
    return f"{peer / mine:.1f}× ({mine:.2f} s against {peer:.2f} s)"
