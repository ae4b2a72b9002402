"""Imports and includes run one way, as docs/architecture.md lays out."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from kit import ROOT

MAY_IMPORT = {
    "validator": {"validator"},
    "toolchain": {"validator", "toolchain"},
    "control": {"validator", "toolchain", "control"},
}
MAY_INCLUDE = {
    "libvig": {"libvig"},
    "nf": {"libvig", "nf"},
    "nfos": {"nfos"},
    "runtime": {"libvig", "runtime", "nfos"},
}
SYSTEMS = ("auditbox", "sblocks", "sdnsec", "splitbox")
ON_NFOS = ("runtime/nfos/", "runtime/box/tpm/")


def modules(folder):
    return [path for path in (ROOT / folder).rglob("*.py") if "template" not in path.parts]


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imported(nodes):
    """Vigil's modules that these statements name, without `vigil.`."""
    for node in nodes:
        assert not getattr(node, "level", 0), "an import is relative"
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (prefix + alias.name for alias in node.names)
            for name in (it.removeprefix("vigil.") for it in names if it.startswith("vigil.")):
                place = ROOT / name.replace(".", "/")
                is_module = place.is_dir() or place.with_suffix(".py").exists()
                yield name if is_module else name.rpartition(".")[0]


def all_imports(path):
    return set(imported(ast.walk(ast.parse(path.read_text()))))


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_layer_imports_only_those_under_it(folder):
    used = {name.partition(".")[0] for path in modules(folder) for name in all_imports(path)}
    assert used == MAY_IMPORT[folder]


def test_only_the_command_imports_a_system_from_outside_it():
    users = {
        name_of(path)
        for path in modules("control")
        for system in SYSTEMS
        if system not in path.parts
        and any(name.startswith(f"control.{system}") for name in all_imports(path))
    }
    assert users == {"control.cli"}


def test_no_modules_import_each_other_as_they_load():
    paths = [path for folder in MAY_IMPORT for path in modules(folder)]
    needs = {name_of(path): set(imported(ast.parse(path.read_text()).body)) for path in paths}
    assert any(needs.keys() & own for own in needs.values())
    TopologicalSorter(needs).prepare()  # it raises at a cycle


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_c_includes_only_what_is_under_it(folder):
    used = set()
    for path in (ROOT / folder).rglob("*.[ch]"):
        for name in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.M):
            places = (path.parent, ROOT / "libvig/include", ROOT / "libvig", ROOT / "runtime", ROOT)
            if found := next((it / name for it in places if (it / name).is_file()), None):
                used.add(top := found.resolve().relative_to(ROOT).parts[0])
                own = path.relative_to(ROOT).as_posix()
                assert top != "nfos" or own.startswith(("nfos/", *ON_NFOS)), own
    assert used == MAY_INCLUDE[folder]


@pytest.mark.parametrize("system", SYSTEMS)
def test_asking_after_a_live_system_loads_no_solver(system):
    code = f"import sys, vigil.control.{system}.live_commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "vigil.control.live" in loaded and "vigil.validator.solver" not in loaded
