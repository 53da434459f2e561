"""Runs the programs of a built suite, checks what they print, and times them."""
import csv
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path

ACT_KINDS = ("gpu", "cpu", "auto")
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --quiet --bind-to none -n"


@dataclass(frozen=True)
class Job:
    """One way to compute a case of a cases.tsv: as ActGPU on a device, or by a peer."""
    kind: str  # One of ACT_KINDS, or c, cuda, cupy, probe, erlang, caf, shell or parallel.
    case: str  # A program and its arguments.
    peer: str = ""  # A file of peers/ less its suffix, or a kernel; then any more arguments.
    threads: int = 0  # 0: one for each core.
    options: str = ""  # More for the runtime.
    ranks: int = 0  # 0: no launcher.

    @property
    def program(self) -> str:
        return self.case.split()[0]

    @property
    def needs(self) -> list[str]:
        return [self.kind, *["mpi"] * bool(self.ranks)]

    def __str__(self) -> str:
        details = [self.kind, self.peer, f"threads={self.threads}" if self.threads else "",
                   self.options, f"ranks={self.ranks}" if self.ranks else ""]
        return f"{self.case} ({' '.join(filter(None, details))})"


@dataclass
class Timing:
    """Medians. If it is cut short, the job was stopped and the times are lower bounds."""
    ms: float
    wall_ms: float
    resident_bytes: float = 0
    heap_bytes: float = 0
    messages: float = 0
    cpu_ms: float = 0  # Of the process and its children.
    runs: int = 1
    is_cut_short: bool = False


class Failure(Exception):
    """A job crashed or printed a wrong answer."""


def read_cases(*files: Path) -> list[dict[str, str]]:
    return [case for file in files for case in
            csv.DictReader(file.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)]


def command_of(job: Job, folder: Path) -> list[str]:
    arguments, programs = job.case.split()[1:], folder / "bin"
    peer, *more = job.peer.split() or [""]
    if job.kind in ACT_KINDS:
        threads = [f"--act-threads={job.threads}"] if job.threads else []
        launcher = [*MPIRUN.split(), str(job.ranks)] if job.ranks else []
        return [*launcher, str(programs / job.program), f"--act-device={job.kind}",
                "--act-stats=json", *threads, *job.options.split(), *arguments]
    if job.kind == "erlang":
        [erlexec] = folder.glob("erlang/erts-*/bin/erlexec")
        return [str(erlexec), "+P", "4194304", "-noinput", "-boot", "no_dot_erlang", "-pa",
                str(programs), "-run", "actors", "main", *job.case.split()]
    if job.kind in ("shell", "parallel"):
        return ["bash", str(folder / "peers/shell.sh"), *arguments, peer]
    start = {"caf": [programs / "actors-caf", job.program],
             "probe": [programs / "probe-cuda", peer],
             "cupy": [sys.executable, folder / "peers" / f"{peer}.py"]}
    return [*map(str, start.get(job.kind, [programs / f"{peer}-{job.kind}"])), *arguments, *more]


def environment_of(job: Job, folder: Path) -> dict[str, str]:
    names = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    names["OMP_STACKSIZE"] = "256M"
    if job.kind == "erlang":
        names.update(ROOTDIR=str(folder / "erlang"), EMU="beam", PROGNAME="erl",
                     BINDIR=str(next(folder.glob("erlang/erts-*/bin"))), ERL_CRASH_DUMP_SECONDS="0")
        names.setdefault("HOME", str(folder))
    return names


class Bench:
    """Measures each job at most once, however many rows ask for it."""

    def __init__(self, folder: Path, repeats: int, seconds: float, slow_seconds: float,
                 is_small: bool):
        self.folder, self.repeats, self.seconds = folder, repeats, seconds
        self.slow_seconds = slow_seconds
        self.manifest = json.loads((folder / "manifest.json").read_text())
        cases = self.manifest["cases"]
        self.answers = {f"{case['program']} {case['arguments']}": case["output"] for case in cases}
        self.small = {case["program"]: f"{case['program']} {case['arguments']}"
                      for case in cases if case["size"] == "quick"}
        self.is_small = is_small
        self.missing: dict[str, str] = self.manifest["missing"]  # Kinds of job, and what they lack.
        self.timings: dict[str, Timing] = {}

    def shrink(self, job: Job) -> Job:
        return replace(job, case=self.small[job.program])

    def measure(self, job: Job, seconds: float | None = None) -> Timing:
        job = self.shrink(job) if self.is_small else job
        seconds = min(seconds or self.seconds, self.seconds)
        known = self.timings.get(str(job))
        if known and not (known.is_cut_short and known.wall_ms < 1e3 * seconds):
            return known
        runs = [self.run(job, seconds)]
        if not (runs[0].is_cut_short or runs[0].ms > 1e3 * self.slow_seconds
                or job.kind == "probe"):  # The probe repeats by itself.
            runs += [self.run(job, self.seconds) for _ in range(self.repeats - 1)]
        medians = [statistics.median(getattr(run, name) for run in runs)
                   for name in ("ms", "wall_ms", "resident_bytes", "heap_bytes", "messages",
                                "cpu_ms")]
        self.timings[str(job)] = Timing(*medians, len(runs), any(run.is_cut_short for run in runs))
        return self.timings[str(job)]

    def run(self, job: Job, seconds: float) -> Timing:
        with tempfile.TemporaryFile("w+", errors="replace") as out, \
                tempfile.TemporaryFile("w+", errors="replace") as errors:
            start = time.perf_counter()
            try:
                child = subprocess.Popen(command_of(job, self.folder), cwd=self.folder / "bin",
                                         env=environment_of(job, self.folder),
                                         stdin=subprocess.DEVNULL, stdout=out, stderr=errors)
            except OSError as error:
                raise Failure(f"{job}: {error}") from error
            stop = signal.SIGTERM if job.ranks else signal.SIGKILL  # The ranks must end too.
            timer = threading.Timer(seconds, os.kill, (child.pid, stop))
            timer.start()
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)  # The timer still owns the pid.
            wall_ms = 1e3 * (time.perf_counter() - start)
            timer.cancel()
            timer.join()
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            errors.seek(0)
            printed, complaints = out.read().strip(), errors.read().strip()
        if child.returncode and wall_ms >= 1e3 * seconds:
            return Timing(1e3 * seconds, 1e3 * seconds, is_cut_short=True)
        if child.returncode:
            raise Failure(f"{job}: status {child.returncode}: {complaints[-200:]}")
        return replace(self.parse(job, printed, complaints), wall_ms=wall_ms,
                       resident_bytes=1024 * usage.ru_maxrss,
                       cpu_ms=1e3 * (usage.ru_utime + usage.ru_stime))

    def parse(self, job: Job, printed: str, complaints: str) -> Timing:
        """A program that times itself prints `ANSWER in TIME ms`. Otherwise run_ms counts."""
        timed = re.fullmatch(r"(.*) in ([0-9.]+) ms", printed)
        answer = timed[1] if timed else printed
        expected = "" if "--act-replay-slice" in job.options else self.answers[job.case]
        if answer != expected or not (timed or job.kind in ACT_KINDS):
            raise Failure(f"{job}: printed {printed[:60]!r}, not {expected!r}")
        if job.kind not in ACT_KINDS:
            return Timing(float(timed[2]), 0)
        stats = json.loads(complaints.splitlines()[-1])
        return Timing(float(timed[2]) if timed else stats["run_ms"], 0,
                      heap_bytes=stats["peak_heap_bytes"], messages=stats["messages"])
