"""Every public name is a promise, so adding one takes a line in public_names.txt."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

import ftrl

HERE = Path(__file__).parent
PACKAGE = HERE.parent / "python/ftrl"
MODULES = [
    "ftrl",
    *sorted(
        f"ftrl.{path.stem}"
        for path in PACKAGE.glob("[!_]*")
        if path.suffix == ".py" or path.is_dir()
    ),
]
MADE_BY_SKLEARN = re.compile(r"set_\w+_request")


def public(names):
    return sorted(name for name in names if not name.startswith("_"))


def call(name, value):
    """A name, with the names and kinds of its arguments if it takes any."""
    if not callable(value) or name.endswith("Snapshot"):  # which only a model makes
        return name
    arguments = [
        argument.replace(default=argument.empty, annotation=argument.empty)
        for argument in inspect.signature(value).parameters.values()
        if argument.name != "self"
    ]
    return f"{name}{inspect.Signature(arguments)}"


def members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.partition(".")[0] == "ftrl"]
    for name in public({name for base in ours for name in vars(base)}):
        if not MADE_BY_SKLEARN.fullmatch(name):
            yield "    " + call(name, getattr(kind, name))


def surface():
    for module in map(importlib.import_module, MODULES):
        for name in sorted(module.__all__):
            value = getattr(module, name)
            yield call(f"{module.__name__}.{name}", value)
            if isinstance(value, type):
                yield from members(value)
    yield "the snapshot of a NormalizedFTRL"
    yield from members(type(ftrl.NormalizedFTRL(1).snapshot()))


def test_the_public_names_are_those_listed():
    assert list(surface()) == (HERE / "public_names.txt").read_text().splitlines()


def test_the_package_shows_only_what_it_exports():
    submodules = {name.removeprefix("ftrl.") for name in MODULES}
    assert set(public(vars(ftrl))) <= {*ftrl.__all__, *submodules}


@pytest.mark.parametrize("module", MODULES[1:])
def test_what_a_module_defines_is_exported_or_private(module):
    scope = vars(importlib.import_module(module))
    defined = {name for name in public(scope) if getattr(scope[name], "__module__", "") == module}
    assert defined <= set(scope["__all__"])
