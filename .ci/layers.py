"""layers.py FILE...: checks that these C files, named from the project's root, include only what
their folders may. docs/architecture.md explains the layers."""
import posixpath
import re
import sys
from pathlib import Path

# Each layer, and those that it stands on. It may include these, and all that they stand on. Only
# earlier layers can be named, so there is no cycle.
LAYERS: dict[str, list[str]] = {
    "frontend/base": [],
    "frontend/source": ["frontend/base"],
    "frontend/syntax": ["frontend/source"],
    "frontend/format": ["frontend/syntax"],
    "frontend/ir": ["frontend/base"],
    "frontend/sema": ["frontend/syntax", "frontend/ir"],
    "frontend/lower": ["frontend/sema"],
    "frontend/passes": ["frontend/ir"],
    "frontend": ["frontend/lower"],
    "codegen": ["frontend/ir"],
    "driver": ["frontend", "frontend/passes"],
    "driver/fmt": ["driver", "frontend/format"],
    "driver/log": ["driver"],
    "driver/lsp": ["driver", "frontend/format"],
    "driver/run": ["driver"],
    "driver/main.c": ["driver/fmt", "driver/log", "driver/lsp", "driver/run"],

    "rt/abi.h": [],
    "rt/math": [],
    "rt/support": ["rt/abi.h"],
    "rt/native": ["rt/support"],
    "rt/heap": ["rt/abi.h"],
    "rt/lane.h": ["rt/heap"],
    "rt/gpu": ["rt/lane.h"],
    "rt/backend": ["rt/heap", "rt/support"],
    "rt/cpu": ["rt/backend", "rt/lane.h"],
    "rt/cuda": ["rt/backend"],
    "rt/host": ["rt/backend", "rt/native"],
    "rt/observe": ["rt/host"],
    "rt/replay": ["rt/host"],
    "rt/mpi": ["rt/host"],
    "rt/flow": ["rt/mpi"],
    "rt/embed": ["rt/host"],
}

# The single headers that a layer may include besides.
CONTRACTS = {
    "codegen": ["rt/abi.h", "rt/cuda/hints.h", "rt/embed/library.h"],
    "driver": ["codegen/codegen.h", "rt/abi.h", "rt/cuda/api.h", "rt/cuda/hints.h",
               "rt/embed/library.h", "rt/replay/format.h", "rt/support/options.h"],
    "driver/log": ["rt/replay/reader.h", "rt/support/text.h", "rt/support/value.h"],
    "driver/run": ["rt/replay/format.h", "rt/support/options.h"],
    "driver/main.c": ["codegen/codegen.h", "rt/support/options.h"],
    "rt/cuda": ["rt/gpu/device.h"],
    # The last three lead upwards: they are the hooks that the Host's loop calls.
    "rt/host": ["rt/cpu/lane.h", "rt/replay/format.h",
                "rt/mpi/ranks.h", "rt/observe/observe.h", "rt/replay/replay.h"],
    "rt/replay": ["rt/cpu/lane.h"],
}
ROOTS = {layer.split("/")[0] for layer in LAYERS}


def find_reach() -> dict[str, set[str]]:
    reach: dict[str, set[str]] = {}
    for layer, below in LAYERS.items():
        reach[layer] = {layer}.union(*(reach[other] for other in below))
    return reach


def layer_of(path: str) -> str:
    """driver/library is a stage of the driver's own."""
    path = posixpath.normpath(path)
    if path.startswith("driver/library/"):
        return "driver"
    return path if path in LAYERS else posixpath.dirname(path)


def may_include(layer: str, reach: set[str], header: str, is_quoted: bool) -> bool:
    if header.startswith("llvm"):
        return layer == "codegen"
    is_ours = is_quoted or header.split("/")[0] in ROOTS
    return not is_ours or layer_of(header) in reach or header in CONTRACTS.get(layer, [])


def problems_of(file: str, reach: dict[str, set[str]]) -> list[str]:
    layer = layer_of(file)
    if layer not in LAYERS:
        return [f"{file}: error: it is in no layer; see .ci/layers.py"]
    lines = enumerate(Path(file).read_text().splitlines(), 1)
    return [f"{file}:{number}: error: {layer} may not include {found[2]}; see .ci/layers.py"
            for number, line in lines
            if (found := re.match(r'\s*#\s*include\s*([<"])([^>"]+)', line))
            and not may_include(layer, reach[layer], found[2], found[1] == '"')]


def main() -> int:
    reach = find_reach()
    problems = [problem for file in sys.argv[1:] if file.split("/")[0] in ROOTS
                for problem in problems_of(file, reach)]
    for problem in problems:
        print(problem)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
