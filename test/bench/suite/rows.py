"""The rows of the tables: what each one measures, against what, and its target."""
import argparse
import fnmatch
import math
from dataclasses import dataclass, field
from typing import Callable

from .jobs import Bench, Job, Timing

GROUPS = {
    "gpu": "On the GPU",
    "cpu": "On the CPU",
    "pipelines": "Pipelines",
    "joins": "Joins against fields",
    "wavefront": "A wavefront of joins",
    "tasks": "Tasks and streams",
    "ranks": "Several ranks",
    "process": "The whole process",
    "replay": "Recording and replaying, as whole processes",
    "growth": "At ten times the size",
}
START_NOISE_SECONDS = 0.5


@dataclass
class Outcome:
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool | None = None
    speed: float | None = None  # For the chart: times the peer's speed, and what was aimed at.
    aim: float | None = None


@dataclass
class Row:
    group: str
    name: str
    jobs: list[Job]  # Those that it cannot do without.
    judge: Callable[[Bench], Outcome]
    peers: dict[str, Job] = field(default_factory=dict)  # Of these it needs any one.


def figure(value: float) -> str:
    """Three digits, or all those before the point."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0}f}"


def ms(timing: Timing, whole: bool = False) -> str:
    value = timing.wall_ms if whole else timing.ms
    return f"{'over ' if timing.is_cut_short else ''}{figure(value)} ms"


def mebibytes(count: float) -> str:
    return f"{figure(count / 2**20)} MiB"


def threads(count: int) -> str:
    return f"{count} thread{'s' * (count > 1)}"


def pace(speed: float) -> str:
    return f"{figure(speed)}× faster" if speed >= 1 else f"{figure(1 / speed)}× slower"


def versus(group: str, ours: Job, peers: dict[str, Job], aim: float | None = None,
           name: str = "") -> Row:
    """Against the fastest of the peers. The aim is in times its speed."""
    def judge(bench: Bench) -> Outcome:
        mine = bench.measure(ours)
        others: dict[str, Timing] = {}
        for label, job in peers.items():
            if job.kind not in bench.missing:
                # One that takes clearly longer than another has lost.
                limits = [START_NOISE_SECONDS + 1.2e-3 * each.wall_ms for each in others.values()]
                others[label] = bench.measure(job, min(limits, default=None))
        best = min(others.values(), key=lambda timing: timing.ms)
        target = "" if not aim else (f"{aim:.3g}× faster" if aim > 1 else "no slower" if aim == 1
                                     else f"at most {1 / aim:.3g}× slower")
        outcome = Outcome(ms(mine), ", ".join(f"{label} {ms(timing)}"
                                              for label, timing in others.items()), "", target)
        speed = best.ms / max(mine.ms, 1e-3)
        if not (mine.is_cut_short and best.is_cut_short):
            outcome.ratio = "over " * (mine.is_cut_short or best.is_cut_short) + pace(speed)
            outcome.speed, outcome.aim = speed, aim
        outcome.is_met = not mine.is_cut_short and speed >= aim if aim else None
        return outcome
    return Row(group, name or ours.case, [ours], judge, peers)


def bound(group: str, name: str, job: Job, value: Callable[[Timing], float], unit: str,
          least: float = 0, most: float = math.inf) -> Row:
    def judge(bench: Bench) -> Outcome:
        timing = bench.measure(job)
        target = f"at least {least:,g} {unit}" if least else f"under {most:,g} {unit}"
        if timing.is_cut_short:
            return Outcome(ms(timing), target=target, is_met=False)
        return Outcome(f"{figure(value(timing))} {unit}", target=target,
                       is_met=least <= value(timing) < most)
    return Row(group, name, [job], judge)


def rate(case: str, least: float) -> Row:
    return bound("gpu", case, Job("gpu", case), lambda timing: timing.messages / timing.ms / 1e3,
                 "M messages/s", least)


def probe(case: str, kernel: str) -> dict[str, Job]:
    return {f"probe `{kernel}`": Job("probe", case, kernel)}


def join_rows() -> list[Row]:
    pairs = [("fib_join 40", "fib 40"), ("tens_join 100000000", "tens_fields 100000000"),
             ("pair_join 40", "pair_fields 40")]
    return [versus("joins", Job(kind, join), {f"`{fields}`": Job(kind, fields)}, 1,
                   f"{join} on the {kind.upper()}")
            for kind in ("gpu", "cpu") for join, fields in pairs]


def gpu_rows() -> list[Row]:
    def against(case: str, peers: dict[str, Job], aim: float | None, suffix: str = "") -> Row:
        return versus("gpu", Job("gpu", case), peers, aim, case + suffix)
    hops = ["hop 524288 131072 1000", "hop 16777216 131072 1000"]
    return [
        against("fib 40", probe("fib 40", "fib_mailbox"), 1),
        against("fib 40", probe("fib 40", "fib_join"), None, ", against a floor"),
        against("fib 40", probe("fib 40", "fib_rounds"), None, ", against the paper's design"),
        against("fib_join 40", probe("fib 40", "fib_mailbox"), 2),
        against("queens 17", probe("queens 17", "queens_by_hand"), 1 / 0.6),
        against("queens 17", probe("queens 17", "queens_actors"), None, ", against lowered actors"),
        *(against(case, probe(case, "hop_mailbox"), 1 / 1.25) for case in hops),
        *(against(case, {"CUDA frontier": Job("cuda", case, "sssp")}, 1 / 2)
          for case in ("sssp 4194304 16 1", "sssp 4194304 16 64")),
        rate("life 2048 50", 3000),
        bound("gpu", "phases 10000, each turn", Job("gpu", "phases 10000"),
              lambda timing: timing.ms / 10, "µs", most=10),
        rate("fanin 100000 100", 20),
        *(against(case, {"OpenMP tasks": Job("c", case, "uts_openmp")}, 10, suffix)
          for case, suffix in (("uts 29 13", ", a wide tree"),
                               ("uts 7 0 5 0.200014", ", a deep tree"))),
    ]


def idle_actor() -> Row:
    few, many = Job("cpu", "idle 4000000"), Job("cpu", "idle 8000000")

    def judge(bench: Bench) -> Outcome:
        more = bench.measure(many).heap_bytes - bench.measure(few).heap_bytes
        resident = bench.measure(many).resident_bytes - bench.measure(few).resident_bytes
        return Outcome(f"{more / 4e6:.0f} bytes of heap ({resident / 4e6:.1f} resident)",
                       target="32 bytes", is_met=0 < round(more / 4e6) <= 32)
    return Row("cpu", "idle, an actor with one field", [few, many], judge)


def cpu_rows() -> list[Row]:
    def against(case: str, aim: float) -> Row:
        return versus("cpu", Job("cpu", case),
                      {"Erlang": Job("erlang", case), "CAF": Job("caf", case)}, aim)
    trees = ["fib 27", "skynet 1000000"]
    return [
        *(against(case, 100) for case in trees),
        # Linux counts the launcher's pages too, so these are upper bounds.
        *(bound("cpu", f"{case}, resident memory", Job("cpu", case),
                lambda timing: timing.resident_bytes / 2**20, "MiB", most=64) for case in trees),
        *(against(case, 10) for case in ("ring 503 5000000", "ring 2 4000000", "fanin 1 10000000",
                                         "hop 524288 131072 100")),
        *(versus("cpu", Job("cpu", case, threads=16), {"1 thread": Job("cpu", case, threads=1)}, 12,
                 f"{case} on 16 threads") for case in ("fib 38", "queens 14")),
        idle_actor(),
        versus("cpu", Job("cpu", "uts 19 10"),
               {"OpenMP tasks": Job("c", "uts 19 10", "uts_openmp")}),
    ]


def pipeline_rows() -> list[Row]:
    summed, collected = "logistic 33554432", "logistic_collect 33554432"
    cuda = {"CUDA": Job("cuda", collected, "logistic_collect"),
            "CUDA, pinned": Job("cuda", collected, "logistic_collect pinned")}
    return [
        versus("pipelines", Job("gpu", "logistic_kernel 33554432"),
               probe(summed, "logistic_by_hand"), 1 / 1.1),
        versus("pipelines", Job("gpu", collected), cuda, 1 / 1.2),
        versus("pipelines", Job("gpu", collected),
               {"CuPy": Job("cupy", collected, "logistic_collect")},
               name=f"{collected}, against CuPy"),
        versus("pipelines", Job("cpu", summed), {"OpenMP": Job("c", summed, "logistic_openmp")},
               1 / 1.1, f"{summed} on the CPU"),
        versus("pipelines", Job("gpu", "float_sum 100000000"),
               {threads(count): Job("cpu", "float_sum 100000000", threads=count)
                for count in (1, 2)}, name="float_sum 100000000, with the same bits"),
    ]


def wavefront_rows() -> list[Row]:
    case = "levenshtein 65536"
    sequential = {"sequential C": Job("c", case, "levenshtein")}
    return [versus("wavefront", Job("gpu", case), sequential, name=f"{case} on the GPU"),
            *(versus("wavefront", Job("cpu", case, threads=count), sequential,
                     10 if count == 12 else None, f"{case} on {threads(count)}")
              for count in (1, 2, 4, 8, 12, 16))]


def monitored(interval: int) -> Row:
    jobs = [Job("cpu", "tasks 5000"), Job("cpu", f"tasks 5000 {interval}")]

    def judge(bench: Bench) -> Outcome:
        plain, timed = map(bench.measure, jobs)
        cost = 100 * (timed.ms / plain.ms - 1)
        return Outcome(ms(timed), f"no timer {ms(plain)}", f"{cost:+.1f}%", "under 1%",
                       not timed.is_cut_short and cost < 1)
    return Row("tasks", f"tasks 5000, reading CPU and memory every {interval} ms", jobs, judge)


def timer_share(interval: int) -> Row:
    """A busy run's time varies by more than the target. An idle one's CPU time does not."""
    jobs = [Job("cpu", "sleeper 2.1"), Job("cpu", f"sleeper 2.1 {interval}")]

    def judge(bench: Bench) -> Outcome:
        plain, timed = map(bench.measure, jobs)
        share = 100 * (timed.cpu_ms - plain.cpu_ms) / timed.wall_ms
        return Outcome(f"{figure(timed.cpu_ms)} ms of CPU", f"no timer {figure(plain.cpu_ms)} ms",
                       f"{share:+.2f}% of a core", "under 1%", not timed.is_cut_short and share < 1)
    return Row("tasks", f"sleeper 2.1, reading CPU and memory every {interval} ms", jobs, judge)


def task_rows() -> list[Row]:
    many, long = "tasks 1000", "stream 1000000000"
    return [versus("tasks", Job("cpu", many), {"`xargs -P`": Job("shell", many, "xargs")}, 1),
            versus("tasks", Job("cpu", many), {"GNU parallel": Job("parallel", many, "parallel")},
                   3, f"{many}, against GNU parallel"),
            versus("tasks", Job("cpu", long), {"a pipe": Job("shell", long, "pipe")}, 1 / 2),
            *(row(interval) for row in (monitored, timer_share) for interval in (2000, 1000, 100))]


def remote_cost(kind: str, case: str, ranks: int, what: str) -> Row:
    """The time for each hop of each token, of which every rank makes its share."""
    job = Job(kind, case, threads=1, ranks=ranks)
    tokens, hops = map(int, case.split()[1:])

    def judge(bench: Bench) -> Outcome:
        timing = bench.measure(job)
        each = 1e3 * timing.ms / (max(tokens / ranks, 1) * hops)
        return Outcome(f"{'over ' * timing.is_cut_short}{figure(each)} µs")
    return Row("ranks", f"{case} on {ranks} {kind.upper()} ranks, {what}", [job], judge)


def rank_rows() -> list[Row]:
    def scaling(case: str, count: int, aim: float | None) -> Row:
        return versus("ranks", Job("cpu", case, threads=1, ranks=count),
                      {"1 rank": Job("cpu", case, threads=1)}, aim, f"{case} on {count} ranks")
    aims = {"fib 40": 6.5, "queens 15": 6.5, "strips 65536": 5, "logistic 33554432": None}
    return [*(scaling(case, count, aim if count == 8 else None)
              for case, aim in aims.items() for count in (2, 8)),
            *(remote_cost("cpu", case, count, what) for count in (2, 8) for case, what in (
                ("remote 50000 200", "a message"), ("remote 1 20000", "a round"))),
            remote_cost("gpu", "remote 1 20000", 2, "a round"),
            *(versus("ranks", Job("gpu", case, ranks=2), {"1 rank": Job("gpu", case)},
                     name=f"{case} on 2 GPU ranks") for case in ("fib 45", "queens 17"))]


def automatic(case: str) -> Row:
    def judge(bench: Bench) -> Outcome:
        auto = bench.measure(Job("auto", case))
        # A device that takes longer than this cannot make it miss its target.
        enough = 1.2e-3 * auto.wall_ms + 0.05
        fixed = {kind: bench.measure(Job(kind, case), enough) for kind in ("cpu", "gpu")}
        best = min(fixed.values(), key=lambda timing: timing.wall_ms)
        return Outcome(ms(auto, True),
                       ", ".join(f"`{kind}` {ms(timing, True)}" for kind, timing in fixed.items()),
                       "" if auto.is_cut_short or best.is_cut_short
                       else pace(best.wall_ms / auto.wall_ms), "at most 1.25× slower + 50 ms",
                       not auto.is_cut_short and auto.wall_ms <= 1.25 * best.wall_ms + 50)
    return Row("process", f"{case} under `auto`", [Job("auto", case)], judge)


def compile_time(bench: Bench) -> Outcome:
    taken = bench.manifest["compile_ms"]
    return Outcome(f"{figure(taken)} ms", target="under 1,000 ms", is_met=taken < 1000)


def process_rows(full_cases: list[str]) -> list[Row]:
    return [*map(automatic, full_cases),
            bound("process", "fib 10 under `auto`", Job("auto", "fib 10"),
                  lambda timing: timing.wall_ms, "ms", most=10),
            Row("process", "actc -O2 fib.act, where the suite was built", [], compile_time)]


def recording(name: str, plain: Job, steps: list[Job], most: float | None = None) -> Row:
    """The last of the steps against the plain run. Those before it make its log."""
    def judge(bench: Bench) -> Outcome:
        before, *_, after = map(bench.measure, [plain, *steps])
        ratio = after.wall_ms / before.wall_ms
        return Outcome(f"{ms(after, True)} (`run_ms` {figure(after.ms)})",
                       f"plain {ms(before, True)} (`run_ms` {figure(before.ms)})",
                       f"{figure(ratio)}× the time", f"at most {most:g}×" if most else "",
                       not after.is_cut_short and ratio <= most if most else None)
    return Row("replay", name, [plain, *steps], judge)


def replay_rows() -> list[Row]:
    def recorded(case: str, log: str, more: str = "") -> Job:
        return Job("gpu", case, options=f"--act-record={log} {more}".strip())

    def replayed(log: str, how: str) -> Job:
        return Job("cpu", case, options=f"--act-replay={log} --act-replay-{how}")
    case = "transfer 100"
    plain, logged = Job("gpu", case), recorded(case, "transfer.log")
    often = recorded(case, "often.log", "--act-snapshot-interval=0")
    return [recording(f"{case}, recorded", plain, [logged], 1.5),
            recording(f"{case}, recorded with a snapshot for each slice", plain, [often]),
            recording(f"{case}, the Host alone", plain, [logged, replayed("transfer.log", "host")]),
            recording(f"{case}, slice 100 on the CPU from the start", plain,
                      [logged, replayed("transfer.log", "slice=100")]),
            recording(f"{case}, slice 100 on the CPU from its snapshot", plain,
                      [often, replayed("often.log", "slice=100")]),
            *(recording(f"{other}, recorded", Job("gpu", other), [recorded(other, "more.log")], 1.1)
              for other in ("fib 40", "life 2048 50"))]


def growth(kind: str, small: str, large: str) -> Row:
    jobs = [Job(kind, small), Job(kind, large)]

    def judge(bench: Bench) -> Outcome:
        before, after = map(bench.measure, jobs)
        if before.is_cut_short or after.is_cut_short:
            return Outcome(ms(after), f"`{small}` {ms(before)}")
        return Outcome(f"{ms(after)}, {mebibytes(after.heap_bytes)}",
                       f"`{small}` {ms(before)}, {mebibytes(before.heap_bytes)}",
                       f"time {figure(after.ms / before.ms)}×, "
                       f"heap {figure(after.heap_bytes / before.heap_bytes)}×")
    return Row("growth", f"{large} on the {kind.upper()}", jobs, judge)


def growth_rows() -> list[Row]:
    return [growth("gpu", "fib 40", "fib 45"),
            growth("gpu", "skynet 10000000", "skynet 100000000"),
            growth("gpu", "sssp 419430 16 1", "sssp 4194304 16 1"),
            growth("gpu", "life 648 50", "life 2048 50"),
            growth("cpu", "fib 33", "fib 38"),
            growth("cpu", "skynet 10000000", "skynet 100000000"),
            growth("cpu", "mergesort 100000", "mergesort 1000000")]


def all_rows(cases: list[dict[str, str]]) -> list[Row]:
    full = [f"{case['program']} {case['arguments']}" for case in cases if case["size"] == "full"]
    return [*gpu_rows(), *cpu_rows(), *pipeline_rows(), *join_rows(), *wavefront_rows(),
            *growth_rows(), *task_rows(), *rank_rows(), *replay_rows(), *process_rows(full)]


def add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="only the rows that start with these words; * matches anything")
    parser.add_argument("-g", "--group", action="append", choices=GROUPS, help="only these tables")


def select(rows: list[Row], options: argparse.Namespace) -> list[Row]:
    def matches(row: Row, name: str) -> bool:
        return any(fnmatch.fnmatchcase(row.name, name + rest) for rest in ("", "[ ,]*"))
    rows = [row for row in rows if not options.group or row.group in options.group]
    for name in options.names:
        if not any(matches(row, name) for row in rows):
            raise SystemExit(f"no row starts with '{name}'")
    return [row for row in rows
            if not options.names or any(matches(row, name) for name in options.names)]
