"""The choice of instruction set, and the numerical tests again on each of the others."""

import re
from pathlib import Path

import pytest
from helpers import python, succeeds

import ftrl

SETS = ["baseline", "avx2", "avx512"]
ASK = ["-c", "import ftrl; print(ftrl.isa())"]


@pytest.mark.parametrize("which", ["not alone", pytest.param("alone", marks=pytest.mark.alone)])
@pytest.mark.parametrize("isa", [name for name in SETS if name != ftrl.isa()])
def test_other_instruction_sets(isa, which):
    asked = python(*ASK, FTRL_ISA=isa)
    if lack := re.search("this (CPU|build) lacks", asked.stderr):
        pytest.skip(f"{lack[0]} {isa}")
    assert asked.stdout.strip() == isa
    # Collecting every file would take a third of the time.
    marks = {"every_isa", "alone"} if which == "alone" else {"every_isa"}
    files = [
        file
        for file in sorted(Path(__file__).parent.rglob("test_*.py"))
        if marks <= set(re.findall(r"mark\.(\w+)", file.read_text(encoding="utf-8")))
    ]
    succeeds("-m", "pytest", "-q", "-m", f"every_isa and {which}", *files, FTRL_ISA=isa)


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="only Linux lists the CPU's flags")
@pytest.mark.parametrize(
    ("isa", "needs"), [("avx2", "avx2 fma"), ("avx512", "avx2 fma avx512f avx512vl avx512dq")]
)
def test_the_cpu_is_read_as_the_system_reads_it(isa, needs):
    error = python(*ASK, FTRL_ISA=isa).stderr
    if "this build lacks" in error:
        pytest.skip(f"this build lacks {isa}")
    present = set(needs.split()) <= set(Path("/proc/cpuinfo").read_text().split())
    assert ("this CPU lacks" not in error) == present


def test_unknown_name_is_an_error():
    assert "FTRL_ISA is 'sse9'" in python(*ASK, FTRL_ISA="sse9").stderr
