"""Times whole processes, and holds figures against their targets."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Container
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    # Of the largest process, the workers among them.
    peak_gb: float


def measured(*command: object, codes: Container[int] = (0,)) -> Cost:
    """`codes` are the exit codes that are no failure."""
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in codes:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20))


def failmine(*arguments: object, codes: Container[int] = (0,)) -> Cost:
    return measured(sys.executable, "-m", "mining", *arguments, codes=codes)


def pull_and_mine(target: object, lake: object) -> Cost:
    costs = [failmine("pull", target, "--lake", lake), failmine("mine", "--lake", lake)]
    return Cost(sum(cost.seconds for cost in costs), max(cost.peak_gb for cost in costs))


def holds(what: str, figure: float, target: float, *, at_least: bool = False) -> bool:
    """Print the figure beside its target."""
    is_met = figure >= target if at_least else figure <= target
    bound = f"at {'least' if at_least else 'most'} {target}"
    print(f"{what}: {figure:.3g} (target: {bound}){'' if is_met else ' MISSED'}", flush=True)
    return is_met


def arguments_of(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
