"""The examples in docstrings give what they say."""

import doctest
from importlib import import_module

import pytest

from tests.docs.pages import ROOT

MODULES = sorted(
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("fusion", "benchmarks", "recipes")
    for file in (ROOT / package).rglob("*.py")
    if ">>> " in file.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    results = doctest.testmod(import_module(name), verbose=False)
    assert results.attempted and not results.failed
