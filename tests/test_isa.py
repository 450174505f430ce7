"""The choice of instruction set, and the numerical tests again on each of the others."""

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
    if "this CPU lacks" in asked.stderr:
        pytest.skip(f"this CPU lacks {isa}")
    assert asked.stdout.strip() == isa
    marked = f"every_isa and {which}"
    succeeds("-m", "pytest", "-q", "-m", marked, Path(__file__).parent, FTRL_ISA=isa)


def test_unknown_name_is_an_error():
    assert "FTRL_ISA is 'sse9'" in python(*ASK, FTRL_ISA="sse9").stderr
