import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from livegate import Checker, LivegateError
from livegate.vision import accelerator, runtime
from livegate.vision.accelerator import AcceleratorError
from livegate.vision.bundle import DEFAULT_BUNDLE, NetworkFile, read_manifest, write_manifest
from tests.devices.servers import program
from tests.support import invoke, json_lines


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("my délegate") / "delegate.so"
    subprocess.run([program("cc"), "-shared", "-fPIC", "-o", path, Path(__file__).with_name("delegate.c")], check=True)
    return path


@pytest.fixture
def bundle(tmp_path):
    """The default bundle's screening stage alone, where nothing else stands between it and a verdict."""
    manifest = replace(read_manifest(DEFAULT_BUNDLE), confirming=None, threshold=0.5)
    shutil.copy(DEFAULT_BUNDLE / manifest.screening.file, tmp_path)
    write_manifest(tmp_path, manifest)
    return tmp_path


@pytest.fixture
def screen_bgr(frame_bgr):
    """The portrait, bluish and inside a bezel."""
    shown = np.full_like(frame_bgr, 200)
    shown[40:420, 170:470] = 10
    shown[60:400, 190:450] = frame_bgr[60:400, 190:450] * (0.8, 0.7, 0.6) + 50
    return shown


def test_a_working_delegate_is_named_and_agrees_with_the_cpu(bundle, library, frame_bgr):
    checker, on_cpu = Checker(bundle, accelerator=library), Checker(bundle)
    assert (checker.accelerator, checker.accelerator_problem, on_cpu.accelerator) == (str(library), None, "cpu")
    face = checker.find_faces(frame_bgr)[0]
    assert checker.screen(frame_bgr, face).live_score == pytest.approx(on_cpu.check(frame_bgr).live_score, abs=0.02)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("crash", r"crashed \(Aborted\)"),
        ("crash when run", "crashed"),
        ("hang", "no answer"),
        ("find no device", "no device"),
        ("decline", "takes none"),
        ("fail", "cannot be run"),
        ("skip", "self-test"),
    ],
)
def test_a_faulty_delegate_is_refused_with_its_cause(bundle, library, monkeypatch, fault, message):
    monkeypatch.setenv("DELEGATE", fault)
    if fault == "hang":
        monkeypatch.setattr(accelerator, "_TRIAL_S", 1)
    with pytest.raises(AcceleratorError, match=f"delegate.so cannot be used: .*{message}"):
        Checker(bundle, accelerator=library)


@pytest.mark.parametrize(
    ("name", "message"),
    [("edgetpu", "convert --edgetpu"), ("/no/such.so", "No such file"), ("libm.so.6", "undefined symbol")],
)
def test_the_cpu_stands_in_if_allowed_and_says_why(bundle, frame_bgr, name, message):
    checker = Checker(bundle, accelerator=name, cpu_fallback=True)
    assert (checker.accelerator, message in checker.accelerator_problem) == ("cpu", True)
    assert checker.check(frame_bgr) == Checker(bundle).check(frame_bgr)


@pytest.mark.parametrize("name", ["coral", "", "a\0.so"])
def test_a_misspelt_name_is_refused_even_with_a_fallback(bundle, name):
    with pytest.raises(AcceleratorError, match="use cpu, edgetpu, gpu or"):
        Checker(bundle, accelerator=name, cpu_fallback=True)


def test_a_delegate_that_fails_later_is_an_error(bundle, library, frame_bgr, monkeypatch):
    checker = Checker(bundle, accelerator=library)
    monkeypatch.setenv("DELEGATE", "fail")
    with pytest.raises(AcceleratorError, match="stopped working"):
        checker.check(frame_bgr)


def test_a_delegate_that_fails_later_gives_way_to_the_cpu_if_allowed(bundle, library, frame_bgr, monkeypatch):
    checker = Checker(bundle, accelerator=library, cpu_fallback=True)
    monkeypatch.setenv("DELEGATE", "fail")
    assert (checker.check(frame_bgr), checker.accelerator) == (Checker(bundle).check(frame_bgr), "cpu")


def test_a_stale_answer_from_a_delegate_is_never_live(bundle, library, frame_bgr, screen_bgr, monkeypatch):
    checker = Checker(bundle, accelerator=library, cpu_fallback=True, threshold=0.1)
    assert checker.check(frame_bgr).verdict == "live"
    monkeypatch.setenv("DELEGATE", "skip")
    face = checker.find_faces(screen_bgr)[0]
    stale = checker.screen(screen_bgr, face)
    assert (stale.live_score > 0.1, checker.check(screen_bgr).verdict) == (True, "spoof")
    monkeypatch.setenv("DELEGATE", "fail")
    checker.screen(screen_bgr, face)
    assert checker.confirm(screen_bgr, face, stale).live_score < 0.1


def test_the_named_accelerators_load_their_libraries_and_a_coral_its_own_file(bundle, library):
    for name in ("libedgetpu.so.1", "libtensorflowlite_gpu_delegate.so"):
        shutil.copy(library, bundle / name)
    manifest = read_manifest(bundle)
    write_manifest(bundle, replace(manifest, edgetpu=NetworkFile("gone.tflite", manifest.screening.sha256)))
    code = (
        "from livegate import Checker\n"
        "print(Checker('.', accelerator='gpu').accelerator)\n"
        "print(Checker('.', accelerator='edgetpu', cpu_fallback=True).accelerator_problem)\n"
        "import shutil; shutil.copy('screening.tflite', 'gone.tflite')\n"
        "print(Checker('.', accelerator='edgetpu').accelerator)"
    )
    environment = os.environ | {"LD_LIBRARY_PATH": str(bundle)}
    gpu, problem, coral = subprocess.check_output(
        [sys.executable, "-c", code], cwd=bundle, env=environment
    ).splitlines()
    assert (gpu, b"cannot read gone.tflite" in problem, coral) == (b"gpu", True, b"edgetpu")


@pytest.fixture
def install_tflite_runtime(tmp_path, monkeypatch):
    """A stand-in. .ci/wheel runs the real one."""

    def install(source):
        (tmp_path / "tflite_runtime").mkdir()
        (tmp_path / "tflite_runtime/interpreter.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for name in ("tflite_runtime", "tflite_runtime.interpreter"):
        sys.modules.pop(name, None)


def test_tflite_runtime_comes_first_and_litert_takes_what_it_cannot_open(install_tflite_runtime, bundle, frame_bgr):
    expected = Checker(bundle).check(frame_bgr)
    install_tflite_runtime("asked = []\ndef Interpreter(**_):\n    asked.append(1)\n    raise ValueError('too new')")
    assert (runtime.runtime_name(), Checker(bundle).check(frame_bgr)) == ("tflite-runtime", expected)
    assert len(sys.modules["tflite_runtime.interpreter"].asked) == 2


def test_tflite_runtime_beside_numpy_2_says_what_to_install(install_tflite_runtime, bundle):
    install_tflite_runtime("raise ImportError('numpy.core.multiarray failed to import')")
    with pytest.raises(LivegateError, match=r"NumPy 1.*coral"):
        Checker(bundle)


@pytest.mark.parametrize(
    ("fault", "fallback", "status", "in_use"),
    [("", "false", 0, ["delegate.so"]), ("crash", "true", 0, ["cpu"]), ("crash", "false", 2, [])],
)
def test_a_door_reports_the_accelerator_in_use(
    bundle, library, frame_bgr, monkeypatch, fault, fallback, status, in_use
):
    monkeypatch.setenv("DELEGATE", fault)
    shutil.copy(library, bundle)
    (bundle / "door.toml").write_text(f'model = "."\naccelerator = "./delegate.so"\ncpu_fallback = {fallback}')
    cv2.imwrite(str(bundle / "frame.jpg"), frame_bgr)
    result = invoke("run", "--json", "--config", bundle / "door.toml", "--source", bundle)
    named = [Path(event["accelerator"]).name for event in json_lines(result.stdout) if event["event"] == "started"]
    assert (result.exit_code, named, "crashed" in result.output) == (status, in_use, bool(fault))
