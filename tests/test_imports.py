import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TRAINING = {"tensorflow", "keras", "jax", "torch"}
# Each line imports only the lines below it (docs/architecture.md). The modules beside `__init__` are the lowest.
LAYERS = [
    {"cli"},
    {"doctor"},
    {"bench", "record", "evaluation"},
    {"service"},
    {"web"},
    {"access", "calibration"},
    {"devices"},
    {"door"},
    {"datasets", "metrics"},
    {"vision"},
]
# They only give the public names a place, and nothing of ours imports them.
PUBLIC_NAMES = {"__init__.py", "__main__.py", "door/loop.py", "door/hooks.py"}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def depth(name):
    return next((index for index, names in enumerate(LAYERS) if name in names), len(LAYERS))


def test_each_layer_imports_only_those_below_it():
    package, upward = ROOT / "edge/livegate", []
    assert {path.parent.name for path in package.glob("*/__init__.py")} == set().union(*LAYERS)
    for path in package.rglob("*.py"):
        own = path.relative_to(package)
        for parts in (name.split(".") for name in imported_modules(path) if str(own) not in PUBLIC_NAMES):
            if (
                parts[0] == "livegate"
                and parts[1] != own.parts[0]
                and depth(parts[1]) <= min(depth(own.parts[0]), len(LAYERS) - 1)
            ):
                upward.append(f"{own}: {parts[1]}")
    assert upward == []


def test_the_door_has_no_thread_clock_pixel_or_network():
    allowed = {"collections", "dataclasses", "enum", "json", "livegate", "math", "msgspec", "typing"}
    paths = list((ROOT / "edge/livegate/door").glob("*.py"))
    assert {name for path in paths for name in named_imports(path)} <= allowed
    assert not [name for path in paths for name in imported_modules(path) if name.endswith(("Pixels", "Checker"))]


def test_the_names_that_the_first_release_documents_are_still_there():
    from livegate import play
    from livegate.access.hook import Request
    from livegate.door import hooks, loop

    assert (loop.play, hooks.Request) == (play, Request)


def named_imports(path):
    return (name.partition(".")[0] for name in imported_modules(path))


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
