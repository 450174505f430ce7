"""Writes unicode_table.hpp from a folder of the Unicode Character Database.

    python cpp/src/tables/unicode_table.py /usr/share/unicode

Debian 12's package unicode-data has the pinned version. The words of a text are part of the saved
format, so another version would need a new one.
"""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

VERSION = "15.0.0"
BREAK, LETTER, MARK, WORD = range(4)  # as CharacterKind, in unicode.hpp
# The scripts that are written without spaces, by name and by code.
UNSPACED = {
    *("Han", "Hani", "Hiragana", "Hira", "Katakana", "Kana", "Bopomofo", "Bopo", "Yi", "Yiii"),
    *("Thai", "Lao", "Laoo", "Khmer", "Khmr", "Myanmar", "Mymr", "Tai_Le", "Tale", "New_Tai_Lue"),
    *("Tai_Tham", "Tai_Viet", "Javanese", "Balinese", "Ahom", "Tangut", "Nushu"),
}


def records(file: Path) -> Iterator[tuple[range, list[str]]]:
    """The code points of each line, and its other fields."""
    lines = file.read_text(encoding="utf-8").splitlines()
    if VERSION not in lines[0]:
        raise SystemExit(f"{file} is not of Unicode {VERSION}")
    for line in lines:
        points, *fields = map(str.strip, line.partition("#")[0].split(";"))
        if points:
            first, _, last = points.partition("..")
            yield range(int(first, 16), int(last or first, 16) + 1), fields


def kinds(folder: Path) -> list[int]:
    unspaced = {
        point
        for name in ("Scripts.txt", "ScriptExtensions.txt")
        for points, (scripts,) in records(folder / name)
        if UNSPACED.issuperset(scripts.split())
        for point in points
    }
    found = [BREAK] * 0x110000
    for points, (category,) in records(folder / "extracted/DerivedGeneralCategory.txt"):
        for point in points if category[0] in "LNM" else ():
            stands_alone = point in unspaced and category != "Nd"
            found[point] = MARK if category[0] == "M" else WORD if stands_alone else LETTER
    found[ord("_")] = LETTER
    return found


def foldings(folder: Path) -> list[list[int]]:
    """Runs of [first, last, step, what to add]."""
    runs: list[list[int]] = []
    for (point,), (status, folded, _) in records(folder / "CaseFolding.txt"):
        if status not in "CS":
            continue
        shift = int(folded, 16) - point
        first, last, step, before = runs[-1] if runs else (0, 0, 0, 0)
        if shift == before and point - last in ((1, 2) if first == last else (step,)):
            runs[-1] = [first, point, point - last, shift]
        else:
            runs.append([point, point, 1, shift])
    return runs


def array(declaration: str, items: list[str]) -> str:
    body = textwrap.fill(" ".join(f"{item}," for item in items), 100)
    return f"constexpr {declaration.format(len(items))}{{{{\n{body}\n}}}};\n"


def header(folder: Path) -> str:
    of_point = kinds(folder)
    starts = [f"{4 * p + kind:#x}" for p, kind in enumerate(of_point) if kind != of_point[p - 1]]
    runs = ["{{{:#x},{:#x},{},{}}}".format(*run) for run in foldings(folder)]
    return f"""\
// Made by unicode_table.py from the Unicode Character Database {VERSION}, which is
// © 2022 Unicode, Inc., under the Unicode License: https://www.unicode.org/license.txt
#pragma once

#include <array>
#include <cstdint>

namespace ftrl::detail::tables {{

/// Every `step`-th code point from `first` to `last` folds to itself plus `shift`.
struct FoldingRun {{
  std::int32_t first, last, step, shift;
}};

// clang-format off
/// Each is 4 times a code point, plus the CharacterKind of all from there to the next.
{array("std::array<std::uint32_t, {}> kKindStarts", ["0x0", *starts])}
{array("std::array<FoldingRun, {}> kFoldingRuns", runs)}\
// clang-format on

}}  // namespace ftrl::detail::tables
"""


if __name__ == "__main__":
    Path(__file__).with_suffix(".hpp").write_text(header(Path(sys.argv[1])), encoding="utf-8")
