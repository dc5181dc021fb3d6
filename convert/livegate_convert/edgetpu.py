"""`livegate convert --edgetpu`: a bundle's screening network, compiled for a Coral. Needs no TensorFlow."""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from ai_edge_litert import schema_py_generated as schema
from msgspec.structs import replace

from livegate.errors import BundleError
from livegate.vision.bundle import NetworkFile, read_manifest, read_network, require_empty_folder, write_manifest

OPERATION_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
# Coral's table of supported operations, under TFLite's names.
_CORAL_OPERATIONS = """
    ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D EXPAND_DIMS FULLY_CONNECTED L2_NORMALIZATION LOGISTIC
    MAXIMUM MAX_POOL_2D MEAN MINIMUM MUL PACK PAD PRELU QUANTIZE REDUCE_MAX REDUCE_MIN RELU RELU6 RELU_N1_TO_1 RESHAPE
    RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR RSQRT SLICE SOFTMAX SPACE_TO_DEPTH SPLIT SQUARED_DIFFERENCE SQUEEZE
    STRIDED_SLICE SUB SUM TANH TRANSPOSE TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM
"""
_COMPILER = "edgetpu_compiler"


def require_coral_operations(content: bytes) -> None:
    """One that is not would stay on the CPU, with everything after it."""
    codes = schema.ModelT.InitFromPackedBuf(content).operatorCodes
    names = {OPERATION_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)] for code in codes}
    if unsupported := names.difference(_CORAL_OPERATIONS.split()):
        raise BundleError(f"the Edge TPU cannot run these operations of the network: {', '.join(sorted(unsupported))}")


def compile_bundle(bundle: Path, out: Path, say: Callable[[str], None]) -> None:
    """Write the bundle to `out` with the compiled network beside the others. `out` may be the bundle itself."""
    manifest = read_manifest(bundle)
    in_place = out.exists() and out.samefile(bundle)
    if not in_place:
        require_empty_folder(out)
    stages = [manifest.screening, *([manifest.confirming.stage] if manifest.confirming else [])]
    files = {stage.file: read_network(bundle, stage) for stage in stages}
    screening = files[manifest.screening.file]
    require_coral_operations(screening)
    say("Every operation of the screening network is on Coral's list")
    compiled = _compile(screening, say)
    entry = NetworkFile("screening_edgetpu.tflite", hashlib.sha256(compiled).hexdigest())
    out.mkdir(parents=True, exist_ok=True)
    for name, content in (({} if in_place else files) | {entry.file: compiled}).items():
        (out / name).write_bytes(content)
    write_manifest(out, replace(manifest, edgetpu=entry))


def _compile(content: bytes, say: Callable[[str], None]) -> bytes:
    if not (compiler := shutil.which(_COMPILER)):
        raise BundleError(
            f"{_COMPILER} is not installed. It runs on x86-64 Linux only: add Coral's apt repository "
            "(https://coral.ai/docs/edgetpu/compiler) and run sudo apt install edgetpu-compiler"
        )
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "screening.tflite"), Path(folder, "screening_edgetpu.tflite")
        source.write_bytes(content)
        command = [compiler, "--show_operations", "--out_dir", folder, str(source)]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
        compiled = target.read_bytes() if target.exists() else b""
    # It also reports success when it has left every operation to the CPU.
    if done.returncode or b"edgetpu-custom-op" not in compiled:
        raise BundleError(f"{_COMPILER} made nothing for the Edge TPU. It said:\n{done.stdout.strip()}")
    say(done.stdout.strip())
    return compiled
