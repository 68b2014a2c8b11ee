"""The real command line, in a process that signals itself just before a chosen commit.

    python -m tests.faults.sabotaged SIGNAL COMMIT WHO ARGUMENT...

WHO is `main`, `worker` (one worker, once) or `workers` (every one). Workers import this module too.
"""

import itertools
import multiprocessing
import os
import signal
import sys
from pathlib import Path

from mining.cli.app import invoke
from mining.lake import log
from mining.pipeline.mine import batches

signal_name, fatal_commit, who, *arguments = sys.argv[1:]
commit, commits = log.commit, itertools.count(1)


def is_chosen():
    if (multiprocessing.parent_process() is None) != (who == "main"):
        return False
    try:
        Path("sabotaged").touch(exist_ok=who != "worker")
    except FileExistsError:
        return False
    return True


def sabotaged_commit(*args, **kwargs):
    if next(commits) == int(fatal_commit) and is_chosen():
        os.kill(os.getpid(), signal.Signals[signal_name])
    return commit(*args, **kwargs)


log.commit = sabotaged_commit
if who != "main":
    batches._LEAST_BATCH_COST = 1

if __name__ == "__main__":
    # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.exit(invoke(arguments))
