"""Loading a .tflite network."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from livegate.errors import LivegateError

_LITERT, _TFLITE_RUNTIME = "ai-edge-litert", "tflite-runtime"
_stderr_lock = threading.RLock()


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """For C++ libraries that announce themselves and have no setting against it."""
    with _stderr_lock, Path(os.devnull).open("wb") as nowhere:
        sys.stderr.flush()
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


def runtime_name() -> str:
    """tflite-runtime is only ever installed on purpose, to match a Coral's library, so it comes first."""
    return _TFLITE_RUNTIME if find_spec("tflite_runtime") else _LITERT


def _import_runtime(name: str) -> Any:
    """Imported late, since training on prepared crops runs with neither runtime."""
    return import_module(f"{name.replace('-', '_')}.interpreter")


def load_interpreter(content: bytes, threads: int = 1, delegate: str | None = None) -> Any:
    """A ready interpreter, on the library `delegate` if one is given. Not safe to share between threads."""
    name = runtime_name()
    try:
        with silenced_stderr():
            runtime = _import_runtime(name)
            delegates = [runtime.load_delegate(delegate)] if delegate else []
            interpreter = runtime.Interpreter(
                model_content=content, num_threads=threads, experimental_delegates=delegates
            )
    except (ImportError, SystemError) as error:
        advice = ". It needs NumPy 1: run pip install '.[coral]' in livegate's folder" * (name == _TFLITE_RUNTIME)
        raise LivegateError(f"{name} cannot be loaded: {error}{advice}") from error
    except ValueError:
        if delegate or name == _LITERT:
            raise
        # tflite-runtime ended before dense layers had int8 weights by channel, as a confirming network's do.
        interpreter = _import_runtime(_LITERT).Interpreter(model_content=content, num_threads=threads)
    # Asked before allocating, which adds the CPU's own delegate.
    if delegate and all(operation["op_name"] != "DELEGATE" for operation in interpreter._get_ops_details()):
        raise ValueError("the delegate takes none of its operations")
    with silenced_stderr():
        interpreter.allocate_tensors()
    return interpreter
