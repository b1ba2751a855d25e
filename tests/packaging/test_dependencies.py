"""What is shipped imports only packages that it declares."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

CHECKOUT = Path(__file__).parents[2]
OURS = {"app", "workers", "sandbox", "steersman"}
# What a declared package brings by its own extra or, for LangGraph's parts, releases together with itself.
BROUGHT = {"redis": {"hiredis"}, "langgraph": {"langchain-core", "langgraph-checkpoint"}}


def imports(folders):
    for path in (path for folder in folders for path in (CHECKOUT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def foreign(folders):
    return {name for name in imports(folders) if name.split(".")[0] not in OURS | sys.stdlib_module_names}


def declared(project):
    table = tomllib.loads((CHECKOUT / project).read_text())["project"]
    extras = [
        each for name, listed in table["optional-dependencies"].items() if name != "dev" for each in listed
    ]
    return {canonicalize_name(each.name): each for each in map(Requirement, table["dependencies"] + extras)}


@pytest.mark.parametrize(
    ("project", "folders"),
    [("pyproject.toml", ["app", "workers", "sandbox"]), ("client/pyproject.toml", ["client/steersman"])],
)
def test_every_imported_package_is_declared(project, folders):
    providers, names = packages_distributions(), set(declared(project))
    allowed = names.union(*(BROUGHT.get(name, ()) for name in names))
    modules = {name.split(".")[0] for name in foreign(folders)}

    assert modules
    assert {each for each in modules if allowed.isdisjoint(map(canonicalize_name, providers[each]))} == set()


def test_a_library_that_is_reached_by_a_name_that_may_change_is_capped_at_the_tested_minor_version():
    providers, requirements = packages_distributions(), declared("pyproject.toml")

    for name in foreign(["app", "workers", "sandbox"]):
        if re.search(r"\._|\.(test|testing|embed)\b", name):
            (library,) = set(providers[name.split(".")[0]])
            tested = Version(version(library))
            assert f"{tested.major}.{tested.minor + 1}" not in requirements[library].specifier, name
