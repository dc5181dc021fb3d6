import sys

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from livegate import Checker
from livegate.errors import BundleError
from livegate.vision.bundle import DEFAULT_BUNDLE, read_manifest, read_network
from livegate.vision.network import Network
from livegate_convert.edgetpu import require_coral_operations
from tests.support import invoke

DEFAULT = read_manifest(DEFAULT_BUNDLE)
SCREENING = read_network(DEFAULT_BUNDLE, DEFAULT.screening)
COMPILER = f"""#!{sys.executable}
import argparse, pathlib, sys
parser = argparse.ArgumentParser()
parser.add_argument("--show_operations", action="store_true")
parser.add_argument("--out_dir", type=pathlib.Path)
parser.add_argument("model", type=pathlib.Path)
given = parser.parse_args()
(given.out_dir / (given.model.stem + "_edgetpu.tflite")).write_bytes(given.model.read_bytes() + %r)
print("the compiler's words")
sys.exit(%d)
"""


@pytest.fixture
def install_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(mark=b"edgetpu-custom-op", status=0):
        (tmp_path / "edgetpu_compiler").write_text(COMPILER % (mark, status))
        (tmp_path / "edgetpu_compiler").chmod(0o755)

    return install


def test_the_default_bundle_is_compiled_and_still_runs_on_the_cpu(install_compiler, tmp_path, frame_bgr):
    install_compiler()
    result = invoke("convert", "--edgetpu", "--out", out := tmp_path / "my bündle")
    assert (result.exit_code, "the compiler's words" in result.stdout) == (0, True)
    assert read_network(out, read_manifest(out).edgetpu) == SCREENING + b"edgetpu-custom-op"
    assert Checker(out).check(frame_bgr) == Checker().check(frame_bgr)
    assert "is not empty" in invoke("convert", "--edgetpu", "--out", out).stderr


@pytest.mark.parametrize("fault", [{"status": 1}, {"mark": b""}], ids=["fails", "maps nothing"])
def test_a_failed_compilation_is_quoted_and_writes_nothing(install_compiler, tmp_path, fault):
    install_compiler(**fault)
    result = invoke("convert", "--edgetpu", "--out", tmp_path / "out")
    assert (result.exit_code, "the compiler's words" in result.stderr, (tmp_path / "out").exists()) == (2, True, False)


def test_without_the_compiler_a_run_becomes_a_cpu_bundle_to_compile_later(install_compiler, toy_run, tmp_path):
    result = invoke("convert", toy_run, "--edgetpu", "--out", out := tmp_path / "out")
    assert (result.exit_code, "apt install edgetpu-compiler" in result.stderr) == (2, True)
    assert "edgetpu" not in (out / "model.json").read_text().replace(str(tmp_path), "")
    install_compiler()
    assert invoke(*result.stderr.partition("later: livegate")[2].split()).exit_code == 0
    assert Checker(out).manifest.edgetpu.file == "screening_edgetpu.tflite"


@pytest.mark.parametrize("arguments", [[], [DEFAULT_BUNDLE], ["--edgetpu", "--threshold=0.5"]])
def test_a_bundle_can_only_be_compiled(tmp_path, arguments):
    assert "A bundle takes only" in invoke("convert", *arguments, "--out", tmp_path).stderr


def changed(change):
    model, builder = schema.ModelT.InitFromPackedBuf(SCREENING), flatbuffers.Builder()
    change(model)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def test_an_operation_that_coral_lacks_is_named():
    code = schema.OperatorCodeT(builtinCode=schema.BuiltinOperator.HARD_SWISH)
    with pytest.raises(BundleError, match=r"network: HARD_SWISH$"):
        require_coral_operations(changed(lambda model: model.operatorCodes.append(code)))


def test_a_network_runs_without_its_signature_and_with_its_outputs_in_any_order():
    def scramble(model):
        model.signatureDefs, model.subgraphs[0].outputs = None, model.subgraphs[0].outputs[::-1]

    answer = Network(changed(scramble), DEFAULT.screening.view).answer_test_pattern()
    assert np.allclose(answer, DEFAULT.screening.known_answer, atol=0.5)
