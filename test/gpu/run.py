#!/usr/bin/env python3
"""Runs a bundle's tests on this machine's GPU. Other options go to lit, such as -j 1,
--filter=REGEX, --param seconds=30 (the limit of one run), --param heap=1G (of each run; 3G unless
given) or --param backends=cpu,gpu."""
import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

BUNDLE = Path(__file__).resolve().parent
WORK = BUNDLE / "work"
# These reach the scheduler, the collector, phases, suspension and the driver's linker.
# The tool must follow mpirun's children, and hangs if it follows those of a program with tasks.
SANITIZED = ("programs/quick/(?!workflow)|order-across-methods|phase-keeps|memory-keeps|memory-dead"
             "|suspend-inside|accumulate-|order-behind|many-methods")


def lit_options(args: argparse.Namespace) -> list[str]:
    if args.record:
        return ["--param=backends=cpu", "--param=small=yes", f"--param=record={args.record}"]
    # A default heap is most of the GPU's free memory, which would leave none for the other tests.
    shares = [f"--workers={min(8, os.cpu_count() or 1)}", "--param=heap=3G"]
    if not args.sanitize:
        return shares
    tool = shutil.which("compute-sanitizer", path=os.environ["PATH"] + ":/usr/local/cuda/bin")
    if not tool:
        sys.exit("run: compute-sanitizer is not on the PATH")
    wrapper = f"{tool} --error-exitcode=99 --log-file={WORK}/sanitizer-%p.log"
    return [*shares, "--param=small=yes", f"--param=wrapper={wrapper}", f"--filter={SANITIZED}"]


def remove_outputs() -> None:
    for path in WORK.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != "lit.site.cfg.py":
            path.unlink()


def are_all_recorded(report: Path) -> bool:
    """A test that is skipped here would find no programs on a machine that can run it."""
    cases = ElementTree.parse(report).iter("testcase")
    skips = [(case, skip) for case in cases for skip in case.iter("skipped")]
    for case, skip in skips:
        print(f"bundle: {case.get('name')} is not recorded: {skip.get('message')}", file=sys.stderr)
    if skips:
        print("bundle: ./dev test installs what the tests need", file=sys.stderr)
    return not skips


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--sanitize", action="store_true",
                        help="run a few tests, at small sizes, under compute-sanitizer")
    parser.add_argument("--record", metavar="ACTC", help="how bundle.py fills the bundle")
    args, rest = parser.parse_known_args()
    remove_outputs()
    tests = [WORK / name for name in (BUNDLE / "tests.txt").read_text().splitlines()]
    report = WORK / "report.xml"
    subprocess.run([sys.executable, "-B", "-c", "from lit.main import main; main()", "--verbose",
                    "--no-progress-bar", "--time-tests", "--param=ptxas=no",
                    f"--xunit-xml-output={report}", *lit_options(args), *rest, *tests], cwd=BUNDLE)
    for log in sorted(WORK.glob("sanitizer-*.log")):
        if "ERROR SUMMARY: 0 errors" not in log.read_text():
            print(log.read_text()[:2000], flush=True)
    status = subprocess.call([sys.executable, BUNDLE / "test/tools/tally.py", report])
    if args.record:
        status = status or int(not are_all_recorded(report))
        remove_outputs()
    return status


if __name__ == "__main__":
    sys.exit(main())
