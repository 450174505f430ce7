"""Includes run one way, in the order of the registry."""

import re
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "cpp/src"
ORDER = re.findall(r"^ftrl_folder\(([\w/]+)", (SOURCE / "CMakeLists.txt").read_text(), re.M)


def test_a_folder_includes_only_from_those_above_it():
    files = list(SOURCE.rglob("*.[ch]pp"))
    assert {file.parent.relative_to(SOURCE).as_posix() for file in files} == set(ORDER)
    for file in files:
        allowed = {"ftrl", *ORDER[: ORDER.index(file.parent.relative_to(SOURCE).as_posix()) + 1]}
        included = re.findall(r'^#include "(.+)/[^/]+"', file.read_text(encoding="utf-8"), re.M)
        assert set(included) <= allowed, file
