"""Every docstring, documentation page and example runs, and a page shows what its code prints.

A `text` block that directly follows a `python` block is that block's output. Run this file as a
script to redraw the manual's pictures.
"""

import contextlib
import doctest
import importlib
import io
import os
import re
import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import succeeds

import ftrl

matplotlib.use("Agg")
ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "python/ftrl"
MODULES = [
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts) for path in PACKAGE.rglob("*.py")
]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
END_OF_BLOCK = "-- end of block --"

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def read(path):
    return path.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def python_blocks(text):
    """Each block's code, and the output that is shown for it, or None."""
    for block in FENCE.finditer(text):
        if block[2] == "python":
            after = FENCE.match(text[block.end() :].lstrip("\n"))
            shown = textwrap.dedent(after[3]) if after and after[2] == "text" else None
            yield textwrap.dedent(block[3]), shown


def run_script(code):
    """What it prints. It runs in this process, which has the libraries imported already."""
    with contextlib.redirect_stdout(io.StringIO()) as printed, matplotlib.rc_context():
        exec(code, {"__name__": "__main__"})
    plt.close("all")
    return printed.getvalue()


def run_page(page):
    """What each block prints, when they run in order as one script."""
    codes = [code for code, _ in python_blocks(read(page))]
    script = "".join(f"{code}\nprint({END_OF_BLOCK!r})\n" for code in codes)
    return run_script(script).split(END_OF_BLOCK + "\n")[:-1]


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def docstrings(module):
    yield module.__doc__ or ""
    for owner in vars(module).values():
        if str(getattr(owner, "__module__", "")).startswith("ftrl"):
            for item in [owner, *(vars(owner).values() if isinstance(owner, type) else [])]:
                yield getattr(item, "__doc__", None) or ""


def test_docstrings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["ftrl", "ftrl._core", *(f"ftrl.{m}" for m in MODULES if "__" not in m)]
    texts = {text for name in names for text in docstrings(importlib.import_module(name))}
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for text in sorted(texts):
        scope = {"ftrl": ftrl, "np": np}
        runner.run(doctest.DocTestParser().get_doctest(text, scope, text[:50], None, 0))
    assert runner.tries > 20
    assert runner.failures == 0


def test_an_indented_block_and_its_output_are_found():
    text = (
        "- So:\n\n  ```python\n  print(1)\n  ```\n\n  ```text\n  1\n  ```\n\n```python\npass\n```\n"
    )
    assert list(python_blocks(text)) == [("print(1)\n", "1\n"), ("pass\n", None)]


@every_page
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for (code, shown), printed in zip(python_blocks(read(page)), run_page(page), strict=True):
        if shown is not None:
            assert printed == shown, code


@every_page
def test_no_python_is_outside_a_python_block(page):
    assert not re.search("```|~~~", prose(page)), "a fence that the tests cannot read"
    looks_like_python = re.compile(r"^ *(>>> |import \w|from [\w.]+ import |print\()", re.M)
    assert not looks_like_python.search(prose(page))
    for _, language, code in FENCE.findall(read(page)):
        if language != "python":
            assert not language.lower().startswith("py"), language
            assert not looks_like_python.search(code), code


@every_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in anchors(target), f"{path}#{anchor}"


def test_every_picture_is_drawn_by_code():
    sources = "".join(map(read, [*PAGES, *EXAMPLES]))
    for picture in (ROOT / "docs").glob("*.png"):
        if picture.stem not in ("performance", "quality"):  # the scripts in bench draw those
            assert f'savefig("{picture.name}"' in sources, picture.name


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.name)
def test_examples(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(script)])
    starts_workers = "Client(" in read(script)
    printed = succeeds(script) if starts_workers else run_script(read(script))
    assert re.search(r"\d", printed)
    assert not re.search(r"\bnan\b", printed)
    for small, large in re.findall(r"(-?[\d.]+) <= [a-z ]*(-?[\d.]+)", printed):
        assert float(small) <= float(large)


@pytest.mark.parametrize(
    ("program", "client"), [("serve", "round_trip.py"), ("serve_fields", "send_fields.py")]
)
def test_the_cpp_servers(program, client):
    server = ROOT / "build/cpp/examples/serve" / program
    if not server.exists():
        pytest.skip("`make cpp` builds the server")
    assert "bit for bit" in succeeds(ROOT / "examples/serve" / client, server)


def cpp_blocks(page):
    blocks = FENCE.findall(read(ROOT / "docs" / page))
    return [textwrap.dedent(code) for _, language, code in blocks if language == "cpp"]


def build_and_run(folder, *arguments):
    """With the baseline kernels alone, against the library that `make cpp` builds."""
    library = ROOT / "build/cpp/libftrl.a"
    if not library.exists():
        pytest.skip("`make cpp` builds the library")
    folders = [f"-I{top}/cpp/{part}" for top in (folder, ROOT) for part in ("include", "src")]
    flags = ["-std=c++20", "-DFTRL_WIDEST_ISA=0", "-DFTRL_ISA=baseline", "-DFTRL_LANES=2"]
    program = folder / "program"
    subprocess.run(
        ["c++", *flags, *folders, *arguments, library, "-pthread", "-o", program], check=True
    )
    return subprocess.check_output(program, env=os.environ | {"FTRL_ISA": "baseline"}, text=True)


def test_only_these_two_pages_have_cpp():
    assert {page.name for page in PAGES if "```cpp" in read(page)} == {
        "embedding.md",
        "extending.md",
    }


def test_the_embedded_programs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(ROOT / "docs/embedding.md")  # which saves the snapshot
    for code in cpp_blocks("embedding.md"):
        (tmp_path / "main.cpp").write_text(code)
        printed = build_and_run(tmp_path, tmp_path / "main.cpp")
        assert f"```text\n{printed}```" in read(ROOT / "docs/embedding.md")


@pytest.mark.parametrize(
    ("standard", "body", "advice"),
    [
        ("c++17", "", "ftrl needs C++20"),
        ("c++20", 'auto learner = ftrl::load_as<ftrl::FTRL>("file");', "ftrl::load(path)"),
        ("c++20", 'auto number = ftrl::load_as<int>("file");', "ftrl::load(path)"),
        ("c++20", "#if FTRL_VERSION == {}\n#error this release\n#endif", "this release"),
    ],
)
def test_the_compiler_has_one_thing_to_say(standard, body, advice):
    major, minor, patch = map(int, re.findall(r"\d+", ftrl.__version__))
    code = f"#include <ftrl/ftrl.hpp>\n{body.format(10000 * major + 100 * minor + patch)}\n"
    command = ["c++", f"-std={standard}", f"-I{ROOT}/cpp/include", "-fsyntax-only", "-xc++", "-"]
    said = subprocess.run(command, input=code, text=True, capture_output=True).stderr
    (error,) = [line for line in said.splitlines() if " error: " in line]
    assert advice in error


def test_the_new_learners(tmp_path):
    for code in cpp_blocks("extending.md"):
        path = tmp_path / code.splitlines()[0].removeprefix("// ")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code)
    main, kernels = tmp_path / "main.cpp", tmp_path / "kernels.cpp"
    for unit, name in [(main, "algorithm.cpp"), (kernels, "kernel.cpp")]:
        unit.write_text("".join(f'#include "{path}"\n' for path in tmp_path.rglob(name)))
    with main.open("a") as file:
        file.write("""
            #include <ftrl/tables.hpp>
            #include <iostream>
            int main() {
              ftrl::Momentum learner(1, ftrl::Box(-4, 4), 0.5);
              for (int t = 0; t < 3; ++t) std::cout << learner.step(std::vector{1.0})[0] << ' ';
              const ftrl::Row row{{"town", "Ely"}};
              ftrl::TableRegressor one({}, ftrl::losses::Squared(), ftrl::ClippedSGD(99, 0.25));
              for (const double y : {4, 4, 4, 5, 5}) one.learn_one(row, y);
              std::cout << one.predict_one(row) << ' ' << one.snapshot().predict_one(row) << ' ';
              ftrl::TableClassifier many({}, {"a", "b", "c"}, ftrl::ClippedSGD(99, 1.5));
              many.learn_one(row, "c");
              std::cout << many.explain(row)[0].second;
            }""")
    assert build_and_run(tmp_path, main, kernels) == "-1 -2.5 -4 4.83333 4.83333 1.73241"


def redraw_pictures():
    pictures = set(re.findall(r"(\w+\.png)\)", "".join(map(prose, PAGES))))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for source in [*PAGES, *EXAMPLES]:
            drawn = [name for name in pictures if f'savefig("{name}"' in read(source)]
            if drawn and source in PAGES:
                run_page(source)
            elif drawn:
                succeeds(source)
            for name in drawn:
                shutil.copy(name, ROOT / "docs")
        os.chdir(ROOT)


if __name__ == "__main__":
    redraw_pictures()
