"""Each package's entry points can be found, and say how they are used."""

import importlib
import inspect

import pytest

PACKAGES = ["cycles", "fitting", "discovery", "cyclesmith"]


@pytest.mark.parametrize("package", [importlib.import_module(name) for name in PACKAGES], ids=PACKAGES)
def test_public_names_are_listed_and_documented(package):
    assert set(package.__all__) <= set(dir(package))
    assert [name for name in package.__all__ if not inspect.getdoc(getattr(package, name))] == []
