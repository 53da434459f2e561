# Every *.act and *.test file under test/ is a test, except in a folder named Inputs. Its RUN lines
# are bash, with pipefail; FileCheck, not, count and split-file are on the PATH.
#
#   %actc             The compiler.
#   %build [FLAGS]    Compiles the test's own file to the program %t.
#   %run [ARGS]       Runs %t. The whole RUN line is repeated for each back end: the CPU, and the
#                     GPU simulator (or a real GPU; see test/gpu). A run that hangs is killed.
#   %each COMMAND     Likewise, for any program or script. %run is `%each %t`.
#   %cpu COMMAND      Only on the CPU.
#   %gpu COMMAND      Only on the simulator, or a real GPU.
#   %sim COMMAND      Only on the simulator.
#   %mpirun N COMMAND Runs N ranks. It may follow one of the above.
#   %device           On a line with one of those: cpu or gpu.
#   %scale(A,B)       On such a line: A on the simulator and under sanitizers, else B.
#   %exits N COMMAND  Passes if the command ends with exactly that status.
#   %only-line        A filter that fails unless its input is exactly one line.
#   %assemble PROGRAM Gives its PTX to ptxas, if that is there. %build does this itself.
#   %cc               The C compiler, with the build's sanitizers.
#   %python           Python 3.
#   %root             The top of the source tree.
#   %bin              The top of the build tree.
#
#   // RUN: %build
#   // RUN: %run 10 | FileCheck %s
#   // RUN: %exits 1 %run 0 2>&1 | FileCheck %s --check-prefix=FAULT
#
# BUILD/bin/actc-lit PATH... runs some tests; `./dev test PATH...` builds first.
# Features for REQUIRES and UNSUPPORTED: cpu, sim, gpu (a real one), asan, tsan, ptxas, numpy, gdb,
# mpi, zsh, fish, groff, dpkg, vim, nvim, ld.gold.
# Each --param: backends=cpu,sim (or alternate, which moves between them after every slice);
# ptxas=no; small=yes (always A of %scale); seconds=120 (the limit
# of one run); wrapper=COMMAND (goes in front of each run).
import importlib.util
import os
import shlex
import shutil
import sys

import lit.formats
from lit.TestingConfig import SubstituteCaptures

config, lit_config = globals()["config"], globals()["lit_config"]  # lit provides these.

config.name = "actc"
config.suffixes = [".act", ".test"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = os.path.dirname(__file__)

root = os.path.dirname(config.test_source_root)
tools = os.path.join(config.test_source_root, "tools")
backends = lit_config.params.get("backends", config.backends).split(",")
ptxas = lit_config.params.get("ptxas") != "no" and shutil.which("ptxas")

config.available_features.update(backends)
for feature, is_there in [("asan", "address" in config.sanitizers),
                          ("tsan", "thread" in config.sanitizers),
                          ("ptxas", ptxas),
                          *((name, shutil.which(name))
                            for name in ("gdb", "zsh", "fish", "groff", "dpkg", "vim", "nvim",
                                         "ld.gold")),
                          # Open MPI's own threads would be reported as races.
                          ("mpi", shutil.which("mpirun") and "thread" not in config.sanitizers),
                          ("numpy", importlib.util.find_spec("numpy"))]:
    if is_there:
        config.available_features.add(feature)

# A sanitizer's report must not pass for a fault, whose status is 1.
config.environment.update(
    PATH=os.pathsep.join([config.llvm_tools, config.environment["PATH"]]),
    # The default quarantine and long traces of every malloc double the time that LLVM takes.
    ASAN_OPTIONS="abort_on_error=1:allocator_may_return_null=1:quarantine_size_mb=8"
                 ":malloc_context_size=6",
    UBSAN_OPTIONS="abort_on_error=1:print_stacktrace=1",
    TSAN_OPTIONS="abort_on_error=1:halt_on_error=1:allocator_may_return_null=1",
    PYTHONDONTWRITEBYTECODE="1",
    ACTC_CACHE_DIR=os.path.join(config.build_dir, "test", "cache"),
    TEST_SIMULATOR_DIR=os.path.join(config.build_dir, "sim"),
    TEST_RUN_SECONDS=lit_config.params.get("seconds", "120"),
    TEST_GPU_HEAP=lit_config.params.get("heap", ""),
    TEST_WRAPPER=lit_config.params.get("wrapper", ""),
)
config.environment.update((name, value) for name, value in os.environ.items()
                          if name.startswith(("CUDA_", "ACT_SIM_")) or name == "HOME")
if importlib.util.find_spec("psutil"):
    lit_config.maxIndividualTestTime = 600

# lit starts each RUN line with a marker, which has to stay in front.
MARKER = r"^(%dbg\([^)]*\))"


def repeat_lines_with(word, wanted):
    """The substitution that repeats each RUN line with %word for the wanted back ends."""
    chosen = " ".join(backend for backend in backends if backend in wanted)
    return (rf"{MARKER}(.*)%{word}\b(.*)$",
            SubstituteCaptures(
                rf"\1 for backend in {chosen}; do {{ \2%{word}\3; }} || exit; done"))


python = shlex.quote(sys.executable)
always_small = config.sanitizers or lit_config.params.get("small") == "yes"
small = "true" if always_small else "[ $backend = sim -o $backend = alternate ]"
config.substitutions += [
    (rf"{MARKER}(\s*%build\b[^|>]*)$", SubstituteCaptures(r"\1\2 && %assemble %t")),
    (r"%assemble\b", f"%python {tools}/assemble.py" if ptxas else "test -x"),
    (r"%build\b", "%actc %s -o %t"),
    (r"%run\b", "%each %t"),
    repeat_lines_with("each", backends),
    repeat_lines_with("cpu", ["cpu"]),
    repeat_lines_with("gpu", ["sim", "gpu"]),
    repeat_lines_with("sim", ["sim"]),
    (r"%(each|cpu|gpu|sim)\b", f"{tools}/on-backend $backend"),
    (r"%device\b", "${backend/sim/gpu}"),
    (r"%scale\(([^,]*), *([^)]*)\)",
     SubstituteCaptures(rf"$({small} && echo \1 || echo \2)")),
    (r"%exits\b", f"{tools}/exits"),
    (r"%mpirun\b", f"{tools}/mpirun"),
    (r"%only-line\b", f"{tools}/only-line"),
    (r"%actc\b", config.actc),
    (r"%cc\b", config.cc),
    (r"%python\b", python),
    (r"%root\b", root),
    (r"%bin\b", config.build_dir),
]
