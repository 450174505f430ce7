"""Runs clang-tidy once on each C++ source of the build; kernels in their widest form."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TREE = Path("build/tidy")
DATABASE = TREE / "once"


def tidy(source: str) -> int:
    command = ["clang-tidy", "-p", str(DATABASE), "--quiet", source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode


def main() -> int:
    commands = json.loads((TREE / "compile_commands.json").read_text())
    entries = {entry["file"]: entry for entry in commands}
    DATABASE.mkdir(exist_ok=True)
    (DATABASE / "compile_commands.json").write_text(json.dumps(list(entries.values())))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = sum(code != 0 for code in pool.map(tidy, entries))
    print(f"clang-tidy: {len(entries)} sources, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
