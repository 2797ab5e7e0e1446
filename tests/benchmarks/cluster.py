"""Counting a large corpus on a local Dask cluster: two workers against one, and against no cluster."""

import argparse
import time

import distributed

from inspector.corpus.reading import Corpus
from inspector.training import run
from inspector.training.counts.shard_counts import COUNTING
from inspector.training.options import Options
from inspector.training.result import TrainingResult

from measuring import machine, report

OPTIONS = Options(vocab_size=32_000)


def timed_training(path, scheduler=""):
    """Return the seconds of counting, the seconds of the rest, and the merges."""
    result = TrainingResult(OPTIONS)
    start = counted = time.perf_counter()
    for progress in run.recording(run.train_in_steps(Corpus((path,), scheduler=scheduler), OPTIONS), result):
        if progress.phase == COUNTING:
            counted = time.perf_counter()
    return counted - start, time.perf_counter() - counted, result.merges


def on_workers(path, workers):
    with distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        return timed_training(path, cluster.scheduler_address)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text")
    path = parser.parse_args().text
    print(machine())
    here, rest, merges = timed_training(path)
    report("Count with no cluster", f"{here:.1f} s, then {rest:.1f} s of merging")
    one, _, merges_of_one = on_workers(path, 1)
    two, _, merges_of_two = on_workers(path, 2)
    assert merges == merges_of_one == merges_of_two
    report("Count on two workers, against one", f"{one / two:.2f}× ({two:.1f} s against {one:.1f} s)")


if __name__ == "__main__":
    main()
