#!/usr/bin/env python3
"""A bundle's stand-in for actc. With TEST_REAL_ACTC set, it runs that and records the outcome;
without, it repeats the outcome that was recorded for the same command and sources. After
--cc, it stands in for the C compiler."""
import hashlib
import marshal
import os
import subprocess
import sys
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent.parent


def output_path(words: list[str]) -> Path:
    if "-o" in words:
        return Path(words[words.index("-o") + 1])
    return Path(next((Path(word).stem for word in words if word.endswith(".act")), "a.out"))


def record_path(words: list[str], stdin: bytes) -> Path:
    digest = hashlib.sha256(stdin)
    for word in words:
        digest.update(word.replace(str(BUNDLE), "").encode() + b"\0")
        if word.endswith(".act") and os.path.isfile(word):
            digest.update(Path(word).read_bytes())
    return BUNDLE / "recorded" / digest.hexdigest()[:24]


def module_paths(words: list[str]) -> list[Path]:
    return sorted(output_path(words).parent.glob("*.py")) if "--python" in words else []


def record(actc: str, words: list[str],
           stdin: bytes) -> tuple[int, bytes, bytes, bytes, dict[str, bytes]]:
    command = ["cc", *words[1:]] if words[0] == "--cc" else [actc, *words]
    done = subprocess.run(command, input=stdin, capture_output=True)
    output = output_path(words)
    made = done.returncode == 0 and output.is_file()
    if made and os.access(output, os.X_OK):
        subprocess.run(["strip", "--strip-debug", output], check=True)
    return (done.returncode, done.stdout, done.stderr, output.read_bytes() if made else b"",
            {path.name: path.read_bytes() for path in module_paths(words)})


def main() -> int:
    words = sys.argv[1:]
    stdin = sys.stdin.buffer.read() if "-" in words and output_path(words) != Path("-") else b""
    path = record_path(words, stdin)
    if actc := os.environ.get("TEST_REAL_ACTC"):
        outcome = record(actc, words, stdin)
        path.write_bytes(marshal.dumps(outcome))
    elif path.exists():
        outcome = marshal.loads(path.read_bytes())
    else:
        print(f"the bundle has no record of: actc {' '.join(words)}", file=sys.stderr)
        return 125
    status, stdout, stderr, output, modules = outcome
    for name, text in modules.items():
        output_path(words).with_name(name).write_bytes(text)
    if output:
        output_path(words).write_bytes(output)
        output_path(words).chmod(0o755)
    sys.stdout.buffer.write(stdout)
    sys.stderr.buffer.write(stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
