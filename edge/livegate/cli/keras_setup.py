"""What the commands that need Keras do first."""

import os
from importlib import import_module
from importlib.util import find_spec

from livegate.errors import LivegateError
from livegate.vision.runtime import silenced_stderr

_BACKENDS = ("tensorflow", "jax", "torch")


def require_train_extra(command: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise LivegateError(
            f"`livegate {command}` needs {' and '.join(missing)}. Install the `train` extra: "
            "run pip install '.[train]' in livegate's folder"
        )


def require_backend() -> None:
    backend = os.environ.get("KERAS_BACKEND") or "tensorflow"
    if backend == "tensorflow":
        require_train_extra("train", "keras", "tensorflow")
    elif backend not in _BACKENDS:
        raise LivegateError(f"KERAS_BACKEND is {backend!r}: use {', '.join(_BACKENDS)}")
    elif find_spec(backend) is None:
        raise LivegateError(f"KERAS_BACKEND is {backend}, which is not installed: run pip install {backend}")
    else:
        require_train_extra("train", "keras")


def start_keras() -> None:
    """TensorFlow logs about oneDNN and CUDA before it reads its log level. Setting the variable shows it all."""
    if "TF_CPP_MIN_LOG_LEVEL" not in os.environ:
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
        with silenced_stderr():
            import_module("keras")
