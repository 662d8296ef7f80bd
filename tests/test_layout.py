"""Imports run one way, the released ones work, and the default path leaves the heavy parts alone."""

import ast
import graphlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spotter

ROOT = Path(__file__).parent.parent
LAYERS = [
    {"errors"},
    {"core", "settings", "sample"},
    {"imaging", "geometry", "pin"},
    {"scanning"},
    {"features", "documents", "results"},
    {"store", "verification", "stills"},
    {"pointing"},
    {"recognition"},
    {"tracking", "indexing", "methods", "patterns", "reading"},
    {"pinning"},
    {"library"},
    {"session", "learning", "capture"},
    {"live", "evaluation"},
    {"cli"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("spotter", "streams")
    for path in (ROOT / package).rglob("*.py")
}


def imported(module):
    """All that a module imports, also inside functions and for types alone."""
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def test_a_package_imports_only_from_lower_layers():
    for module in MODULES.keys() - {"spotter", "spotter.__main__"}:
        package, _, layer = ".".join(module.split(".")[:2]).partition(".")
        for other in imported(module):
            top, _, below = ".".join(other.split(".")[:2]).partition(".")
            if package == "streams":
                assert top != "spotter", module
            elif top == "spotter" and below not in ("", layer):
                assert RANK[below] < RANK[layer], f"{module} imports {other}"
            elif top in ("streams", "argparse"):
                allowed = ("cli",) if top == "argparse" else ("cli", "live", "evaluation", "stills")
                assert layer in allowed, f"{module} imports {other}"


def test_no_modules_import_each_other():
    # `spotter` itself only lists the public names, and loads none of them.
    graph = {module: set(imported(module)) - {module} for module in MODULES.keys() - {"spotter"}}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= graph.keys()


@pytest.mark.parametrize(
    "names",
    [
        "spotter Library Method Result Settings Spot Spotter SpotterError watch",
        "spotter.evaluation.camera VIEWS Scene clip shoot",
        "spotter.evaluation.options Running Scoring",
        "spotter.evaluation.run evaluate",
        "spotter.features.method Method",
        "spotter.features.pyramid Gray",
        "spotter.live.thin Client compact_query",
        "spotter.methods.columns Columns",
        "spotter.methods.composed Composed Features Lookup column",
        "spotter.methods.geometric Geometric",
        "spotter.methods.options option",
        "spotter.methods.parts appearance arrangements components detectors quadrangles regions",
        "spotter.methods.parts.flann KdTrees Lsh",
        "spotter.methods.parts.hashing HashTable",
        "spotter.methods.parts.keypoints sample",
        "spotter.methods.parts.trees ClusteringTrees",
    ],
)
def test_released_imports_work(names):
    module, *wanted = names.split()
    assert all(hasattr(__import__(module, fromlist=wanted), name) for name in wanted)


def output_of(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, **options
    ).stdout


def loaded_by(code):
    return set(output_of(f"import sys\n{code}\nprint(*sys.modules)").split())


def test_the_default_path_imports_no_other_method(library_path):
    loaded = loaded_by(
        f"import numpy, spotter; library = spotter.Library({str(library_path)!r})\n"
        "spotter.Spotter(library).update(numpy.zeros((99, 99), 'u1'), 0)"
    )
    assert "spotter.features.default" in loaded
    assert not loaded & {"spotter.methods", "spotter.patterns", "streams", "aiohttp", "dask", "av"}


def test_help_imports_nothing_heavy():
    assert not loaded_by("from spotter.cli.commands import *; [*map(parser_for, COMMANDS)]") & {
        "numba",
        "cv2",
        "av",
    }


def test_a_change_to_a_constant_in_another_file_reaches_a_cached_kernel(tmp_path):
    package = shutil.copytree(
        Path(spotter.__file__).parent, tmp_path / "spotter", ignore=shutil.ignore_patterns("__py*")
    )
    (package / "middle.py").write_text("from spotter.constant import VALUE\n")
    (package / "top.py").write_text(
        "from spotter.core.jit import kernel\nfrom spotter.middle import VALUE\n"
        "@kernel\ndef value(): return VALUE\n"
    )
    code = "from spotter.top import value; print(value(), len(value.stats.cache_hits))"
    for value, cached in (("1", 0), ("1", 1), ("22", 0)):
        (package / "constant.py").write_text(f"VALUE = {value}\n")
        assert output_of(code, cwd=tmp_path).split() == [value, str(cached)]
    assert len(list(package.glob("__pycache__/top-*"))) == 1
