import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TRAINING = {"tensorflow", "keras", "jax", "torch"}


def named_imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]


def loaded_by(code):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


@pytest.mark.parametrize(
    ("package", "banned"), [("edge/livegate", TRAINING), ("train/livegate_train", TRAINING - {"keras"})]
)
def test_a_package_names_no_framework_that_it_must_run_without(package, banned):
    names = {name for path in (ROOT / package).rglob("*.py") for name in named_imports(path)}
    assert "numpy" in names
    assert not names & banned


def test_no_part_of_the_edge_package_loads_the_training_side():
    loaded = loaded_by(
        "import importlib, pkgutil, livegate\n"
        "for module in pkgutil.walk_packages(livegate.__path__, 'livegate.'):\n"
        "    module.name.endswith('__main__') or importlib.import_module(module.name)\n"
        "livegate.Checker()"
    )
    assert "livegate.metrics.rates" in loaded
    assert not loaded & (TRAINING | {"livegate_train", "livegate_convert"})


def test_help_does_not_wait_for_opencv():
    assert not loaded_by("import livegate.cli") & {"cv2", "numpy"}
