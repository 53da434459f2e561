#!/usr/bin/env python3
"""Tests actc with random programs. Each must print what a model of the language says it does, at
-O0 and -O2, on the CPU and on the GPU path.

  check.py test BUILD 1-100        Builds and runs the programs of these seeds.
  check.py reduce BUILD 42         Prints a smaller program that fails as that seed's does.
  check.py show 42                 Prints a seed's program.
  check.py batch BUILD 1-100 OUT   Fills a folder with built programs. OUT/run.py then checks
                                   them on a GPU, and needs only Python.

With --ranks N, the first three place actors with `@`, and run the programs on N ranks.
The programs of odd seeds have joins, and --joins skips the others. The back end `seeded` is the CPU
under --act-seed, which needs a single rank.
"""
import argparse
import json
import lzma
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

import program  # noqa: E402
from model import Unfit  # noqa: E402
from run import Case, problem_of  # noqa: E402

HERE = Path(__file__).resolve().parent


def seeds_of(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def case_of(seed, drawn):
    pick = random.Random(seed).choice
    heaps = ["3M", "4M", "8M", "3M" if program.has_joins(seed) else "64M"]
    return Case(seed, [line.decode("latin-1") for line in drawn.output], drawn.fault_line,
                drawn.waiting, [f"--act-heap={pick(heaps)}", f"--act-threads={pick([1, 2, 4])}"])


def build(args, drawn, level, folder):
    """Returns what went wrong, if anything did. The program is folder/level."""
    (folder / "random.act").write_text(drawn.text)
    shutil.copy(HERE / "Inputs" / "prelude.act", folder)
    done = subprocess.run([args.build / "bin" / "actc", f"-{level}", "random.act", "-o", level],
                          cwd=folder, text=True, errors="replace", capture_output=True)
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    return done.returncode and f"does not compile: {errors[0] if errors else done.returncode}"


def failures(args, seed, drawn, folder, only=None):
    """Yields a level, a back end and a problem."""
    case = case_of(seed, drawn)
    faults = set()
    launcher = [HERE.parent / "tools" / "mpirun", str(args.ranks)] * (args.ranks > 1)
    for level in only[:1] if only else args.levels:
        if problem := build(args, drawn, level, folder):
            yield level, args.backends[0], problem
            continue
        for backend in only[1:] if only else args.backends:
            environment = {"ACT_DEVICE": backend.replace("sim", "gpu"), "ACT_SIM_SEED": str(seed)}
            if backend == "seeded":
                environment.update(ACT_DEVICE="cpu", ACT_SEED=str(seed))
            if backend in ("sim", "alternate"):
                environment["LD_LIBRARY_PATH"] = str(args.build / "sim")
                environment["TEST_SIMULATOR_DIR"] = environment["LD_LIBRARY_PATH"]
            if problem := problem_of(case, folder / level, environment, faults, launcher):
                yield level, backend, problem


def test(args, folder):
    failed = 0
    for seed in args.seeds:
        found = list(failures(args, seed, program.first_fit(seed, args.ranks > 1)[1], folder))
        for level, backend, problem in found:
            print(f"seed {seed} -{level} {backend}: {problem}", flush=True)
        failed += bool(found)
    print(f"{len(args.seeds) - failed} passed, {failed} failed")
    return failed > 0


def kind_of(problem):
    """The problem, less the numbers and names that change as a program shrinks."""
    return "".join(filter(str.isalpha, problem))[:5 if problem.startswith("lacks") else 60]


def reduce(args, folder):
    seed = args.seeds[0]
    name, drawn = program.first_fit(seed, args.ranks > 1)
    found = next(failures(args, seed, drawn, folder), None)
    if not found:
        sys.exit(f"seed {seed} does not fail")
    dropped, size = frozenset(), drawn.parts
    while size := size // 3 or (size > 1):
        kept = [part for part in range(drawn.parts, 0, -1) if part not in dropped]
        for start in range(0, len(kept), size):
            trial = dropped | set(kept[start:start + size])
            try:
                smaller = program.draw(name, trial, args.ranks > 1)
            except (Unfit, KeyError):  # A KeyError is a variable that lost its declaration.
                continue
            now = found if smaller.text == drawn.text else next(
                failures(args, seed, smaller, folder, found[:2]), None)
            if now and kind_of(now[2]) == kind_of(found[2]):
                dropped, drawn, found = trial, smaller, now
    options = " ".join(case_of(seed, drawn).options)
    print(f"// -{found[0]} {found[1]} {options}: {found[2]}\n{drawn.text}", end="")
    return 0


def show(args, folder):
    print(program.first_fit(args.seeds[0], args.ranks > 1)[1].text, end="")
    return 0


def batch(args, folder):
    """One archive holds all the programs, so that their common runtime is stored once."""
    args.out.mkdir(parents=True, exist_ok=True)
    cases = []
    with lzma.open(args.out / "programs.tar.xz", "wb", preset=3) as packed, \
            tarfile.open(fileobj=packed, mode="w") as archive:
        for seed in args.seeds:
            drawn = program.first_fit(seed)[1]
            for level in args.levels:
                if problem := build(args, drawn, level, folder):
                    sys.exit(f"seed {seed} -{level}: {problem}")
                subprocess.run(["strip", folder / level], check=True)
                archive.add(folder / level, f"{seed}/{level}")
            cases.append(case_of(seed, drawn))
    (args.out / "cases.json").write_text(json.dumps(cases))
    shutil.copy(HERE / "run.py", args.out)
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for action in (test, reduce, show, batch):
        command = commands.add_parser(action.__name__)
        command.set_defaults(action=action)
        if action is not show:
            command.add_argument("build", type=lambda path: Path(path).resolve())
            command.add_argument("--levels", type=lambda text: text.split(","), default="O0,O2")
            command.add_argument("--backends", type=lambda text: text.split(","))
        if action in (test, batch):
            command.add_argument("--joins", action="store_true")
        command.add_argument("seeds", type=seeds_of)
        if action is batch:
            command.add_argument("out", type=Path)
        else:
            command.add_argument("--ranks", type=int, default=1)
    args = parser.parse_args()
    if args.action is not show and not args.backends:
        args.backends = ["cpu", "sim"] + ["seeded"] * (getattr(args, "ranks", 1) == 1)
    if getattr(args, "joins", False):
        args.seeds = list(filter(program.has_joins, args.seeds))
    with tempfile.TemporaryDirectory() as folder:
        return args.action(args, Path(folder))


if __name__ == "__main__":
    sys.exit(main())
