import pytest

from livegate.cli import keras_setup
from tests.support import invoke


@pytest.mark.parametrize(
    ("command", "backend", "message"),
    [
        ("train", "", "pip install '.[train]'"),
        ("convert", "jax", "pip install '.[train]'"),
        ("train", "jax", "pip install jax"),
        ("train", "numpy", "use tensorflow, jax, torch"),
    ],
)
def test_a_missing_framework_says_what_to_install(tmp_path, monkeypatch, command, backend, message):
    monkeypatch.setenv("KERAS_BACKEND", backend)
    monkeypatch.setattr(keras_setup, "find_spec", lambda _: None)
    inputs = ["scpad", "--data", tmp_path] if command == "train" else [tmp_path]
    result = invoke(command, *inputs, "--out", tmp_path / "out")
    assert (result.exit_code, message in result.stderr, list(tmp_path.iterdir())) == (2, True, [])
