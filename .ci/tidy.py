"""Runs clang-tidy once on each C++ source; kernels in their widest form."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TREE = Path("build/tidy")
DATABASE = TREE / "once"
WINDOWS_SOURCE = "cpp/src/support/os_windows.cpp"
GCC_TUNING = re.compile(r" -f(no-(tree|ipa|partial|crossjumping|optimize)|vect|unswitch)[\w=-]*")


def windows_entry() -> dict[str, object]:
    """How to read the source that no build here compiles: with Zig's headers for Windows."""
    flags = ["-target", "x86_64-windows-gnu", "-std=c++20", "-Icpp/include", "-Icpp/src"]
    with tempfile.TemporaryDirectory() as cache:  # Zig prints no command for what it has cached
        zig = subprocess.run(
            [sys.executable, "-m", "ziglang", "c++", *flags, "-E", WINDOWS_SOURCE],
            env=os.environ | {"ZIG_VERBOSE_CC": "1", "ZIG_GLOBAL_CACHE_DIR": cache},
            capture_output=True,
            text=True,
            check=True,
        )
    # The headers of the C and C++ libraries; those of the compiler must be clang-tidy's own.
    headers = " ".join(re.findall(r" (-D\S+|-isystem \S+/lib/libc\S+)", zig.stderr)).split()
    arguments = ["clang++", *flags, "-nostdlibinc", *headers, "-c", WINDOWS_SOURCE]
    return {"directory": str(Path.cwd()), "file": WINDOWS_SOURCE, "arguments": arguments}


def tidy(source: str) -> int:
    command = ["clang-tidy", "-p", str(DATABASE), "--quiet", source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode


def main() -> int:
    commands = json.loads(GCC_TUNING.sub("", (TREE / "compile_commands.json").read_text()))
    entries = {entry["file"]: entry for entry in commands} | {WINDOWS_SOURCE: windows_entry()}
    DATABASE.mkdir(exist_ok=True)
    (DATABASE / "compile_commands.json").write_text(json.dumps(list(entries.values())))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = sum(code != 0 for code in pool.map(tidy, entries))
    print(f"clang-tidy: {len(entries)} sources, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
