"""Every docstring, documentation page and example runs."""

import doctest
import importlib
import re
from pathlib import Path

import matplotlib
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
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    succeeds("-c", "\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), MPLBACKEND="Agg")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_examples(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = succeeds(script, MPLBACKEND="Agg")
    assert re.search(r"\d", printed)
    assert not re.search(r"\bnan\b", printed)
    for small, large in re.findall(r"(-?[\d.]+) <= [a-z ]*(-?[\d.]+)", printed):
        assert float(small) <= float(large)


def test_the_cpp_server_of_raw_fields():
    server = ROOT / "build/cpp/examples/serve/serve_fields"
    if not server.exists():
        pytest.skip("`make cpp` builds the server")
    assert "bit for bit" in succeeds(ROOT / "examples/serve/send_fields.py", server)
