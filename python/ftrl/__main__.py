"""Prints where the C++ library inside this package is."""

from argparse import ArgumentParser
from pathlib import Path

from ftrl import get_include

if __name__ == "__main__":
    parser = ArgumentParser("python -m ftrl", description=__doc__)
    parser.add_argument(
        "--cmakedir", action="store_true", required=True, help="the folder for -Dftrl_DIR"
    )
    parser.parse_args()
    print(Path(get_include()).with_name("lib") / "cmake" / "ftrl")
