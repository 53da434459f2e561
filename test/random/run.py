#!/usr/bin/env python3
"""Runs the batch of random programs in this script's folder, which `check.py batch` made."""
import argparse
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Optional

SECONDS = 120
LEFT_WAITING = re.compile(r"^.*warning: (\d+) messages? .* the join (.+?) at .*$", re.MULTILINE)


class Case(NamedTuple):
    seed: int
    lines: list
    fault_line: Optional[int]
    waiting: dict
    options: list


def difference(expected, found):
    missing, extra = Counter(expected) - Counter(found), Counter(found) - Counter(expected)
    if missing or extra:
        return f"lacks {list(missing)[:1]}, and has {list(extra)[:1]}"
    expected, found = ([line for line in lines if line.startswith("host")]
                       for lines in (expected, found))
    return expected != found and "the Host's lines are out of order"


def problem_of(case, executable, environment, faults, launcher=()):
    """Runs one build. `faults` gathers the fault's text from all of a case's runs."""
    try:
        done = subprocess.run([*launcher, executable, *case.options], stdin=subprocess.DEVNULL,
                              env={**os.environ, **environment}, capture_output=True,
                              timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return "does not end"
    error = done.stderr.decode("latin-1")
    waiting = {join: int(count) for count, join in LEFT_WAITING.findall(error)}
    error = LEFT_WAITING.sub("", error).strip().removeprefix(executable.name + ": ")
    if case.fault_line:
        is_right = done.returncode == 1 and f"random.act:{case.fault_line}" in error
    else:
        is_right = done.returncode == 0 and not error
    if not is_right:
        return f"ends with status {done.returncode}: {error[:400]}"
    if not case.fault_line and waiting != case.waiting:
        return f"leaves the wrong number of messages waiting: {waiting} for {case.waiting}"
    faults.add(error)
    if len(faults) > 1:
        return f"faults in different words: {sorted(faults)}"
    return difference(case.lines, done.stdout.decode("latin-1").split("\n")[:-1])


def passes(case, folder, device):
    faults, is_good = set(), True
    for executable in sorted((folder / str(case.seed)).iterdir()):
        if problem := problem_of(case, executable, {"ACT_DEVICE": device}, faults):
            print(f"seed {case.seed} -{executable.name}: {problem}", flush=True)
            is_good = False
    return is_good


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count()))
    args = parser.parse_args()
    here = Path(__file__).resolve().parent
    cases = [Case(*fields) for fields in json.loads((here / "cases.json").read_text())]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        with tarfile.open(here / "programs.tar.xz") as archive:
            archive.extractall(folder)
        passed = sum(pool.map(lambda case: passes(case, Path(folder), args.device), cases))
    print(f"{passed} passed, {len(cases) - passed} failed")
    return passed < len(cases)


if __name__ == "__main__":
    sys.exit(main())
