"""Imports run one way, and the default path leaves the heavy parts alone."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import spotter

ROOT = Path(__file__).parent.parent
LAYERS = [
    {"errors", "__version__", "paths", "outputs"},
    {"features"},
    {"store"},
    {"recognition"},
    {"methods", "patterns", "reading", "indexing"},
    {"library"},
    {"session", "sample"},
    {"live", "evaluation"},
    {"cli"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}


def imported(path):
    """What a module imports when it runs, which leaves out names that only types need."""
    tree = ast.parse(path.read_text("utf-8"))
    tree.body = [node for node in tree.body if "TYPE_CHECKING:" not in ast.unparse(node).split("\n")[0]]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", sorted(RANK.keys() - {"__version__"}))
def test_imports_run_one_way(layer):
    paths = [*(ROOT / "spotter" / layer).rglob("*.py"), *(ROOT / "spotter").glob(f"{layer}.py")]
    assert paths
    for path in paths:
        for name in imported(path):
            assert name[0] != "spotter" or RANK[name[1]] <= RANK[layer], f"{path} imports {'.'.join(name)}"
            assert name[0] != "streams" or RANK[layer] >= RANK["live"], f"{path} imports streams"


def test_streams_imports_nothing_from_spotter():
    assert "spotter" not in {name[0] for path in (ROOT / "streams").rglob("*.py") for name in imported(path)}


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_the_default_path_imports_no_other_method(library_path):
    loaded = loaded_by(
        f"import numpy, spotter; library = spotter.Library({str(library_path)!r})\n"
        "spotter.Spotter(library).update(numpy.zeros((99, 99), 'u1'), 0)"
    )
    assert "spotter.features.default" in loaded
    assert not loaded & {"spotter.methods", "spotter.patterns", "streams", "aiohttp", "dask", "av"}


def test_help_imports_nothing_heavy():
    assert not loaded_by("from spotter import cli; [*map(cli.parser_for, cli.COMMANDS)]") & {
        "numba",
        "cv2",
        "av",
    }


def test_the_public_names_exist():
    assert all(callable(getattr(spotter, name)) for name in spotter.__all__)
