"""lint.py [FILE]...: checks the layout of these files, or of all, and lints them.

C goes through clang-format, clang-tidy and layers.py, Python through flake8 (and mypy --strict,
outside the tests), and shell scripts through shellcheck.
"""
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GPU_FLAGS = ["--target=nvptx64-nvidia-cuda", "-march=sm_75", "-Xclang", "-target-feature",
             "-Xclang", "+ptx70", "-ffreestanding"]
CUDA_HEADERS = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def project_files() -> list[Path]:
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [Path(name) for name in names.split("\0") if Path(name).is_file()]


def language_of(file: Path) -> str:
    with file.open("rb") as stream:
        first_line = stream.readline()
    if file.suffix in (".c", ".h"):
        return "c"
    if file.suffix == ".py" or re.match(rb"#!.*python", first_line):
        return "python"
    return "shell" if re.match(rb"#!.*sh\b", first_line) else "other"


def tidy_command(file: Path, llvm_headers: str) -> list[str]:
    """One set of flags serves every file, so no build is needed. The definitions stand in for
    those that CMake makes."""
    flags = ["-std=c11", "-D_GNU_SOURCE", f"-I{ROOT}", f"-isystem{llvm_headers}",
             f"-isystem{CUDA_HEADERS}",
             '-DACTC_VERSION="0"', '-DACTC_DEFAULT_CC="cc"', '-DACTC_SANITIZERS="address"',
             '-DACTC_SANITIZER_LINKER="ld"']
    if any(map(file.is_relative_to, ("rt/gpu", "test/bench/probe/device"))):
        flags += GPU_FLAGS
    return ["clang-tidy-19", "--quiet", str(file), "--", *flags]


def can_be_compiled(file: Path) -> bool:
    """The header of a library exists only once actc has built that."""
    text = file.read_text()
    needs_cuda = "#include <cuda.h>" in text
    needs_actc = any(f'#include "{act.stem}.h"' in text for act in file.parent.glob("*.act"))
    return (file.suffix == ".c" and not needs_actc
            and (not needs_cuda or (CUDA_HEADERS / "cuda.h").exists()))


def commands_for(files: list[Path]) -> list[list[str]]:
    c, python, shell = ([file for file in files if language_of(file) == language]
                        for language in ("c", "python", "shell"))
    batches = [
        (["clang-format-19", "--dry-run", "-Werror"], c),
        ([sys.executable, ".ci/layers.py"], c),
        (["flake8"], python),
        (["mypy", "--strict", "--scripts-are-modules", f"--cache-dir={os.devnull}"],
         [file for file in python if not file.is_relative_to("test")]),
        (["shellcheck"], shell),
    ]
    llvm_headers = output_of("llvm-config-19", "--includedir").strip()
    return ([[*command, *map(str, names)] for command, names in batches if names]
            + [tidy_command(file, llvm_headers) for file in c if can_be_compiled(file)])


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, text=True, errors="replace", stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    if done.returncode:
        print(done.stdout, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    named = [Path(name).resolve() for name in sys.argv[1:]]
    for path in named:
        if not path.exists() or not path.is_relative_to(ROOT):
            sys.exit(f"lint: '{path}' is not in the project")
    os.chdir(ROOT)
    files = [file for file in project_files()
             if not named or any((ROOT / file).is_relative_to(path) for path in named)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, commands_for(files))).count(False)
    print(f"lint: {len(files)} files, {failures} checks found problems")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
