import hashlib
import json
import shutil

import pytest

from livegate import Checker
from livegate.errors import BundleError
from livegate.vision.bundle import DEFAULT_BUNDLE


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(DEFAULT_BUNDLE, tmp_path / "my bündle")


def edit(bundle, change):
    manifest = json.loads((bundle / "model.json").read_bytes())
    change(manifest)
    (bundle / "model.json").write_text(json.dumps(manifest))


def refusal(bundle):
    with pytest.raises(BundleError, match=bundle.name) as raised:
        Checker(bundle)
    return str(raised.value)


def test_a_copy_saved_on_windows_judges_the_same(bundle, frame_bgr):
    path = bundle / "model.json"
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Checker(str(bundle)).check(frame_bgr) == Checker().check(frame_bgr)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format_version=3, new=1), "upgrade livegate"),
        (lambda m: m.pop("format_version"), "format_version"),
        (lambda m: m["classes"].reverse(), "in that order"),
        (lambda m: m.update(threshold=0), "threshold"),
        (lambda m: m.update(threshhold=0.9), "threshhold"),
        (lambda m: m["screening"].update(file="../screening.tflite"), "screening.file"),
        (lambda m: m["screening"].update(known_answer=[x + 50 for x in m["screening"]["known_answer"]]), "self-test"),
        (lambda m: m["screening"].update(known_answer=[]), "self-test"),
        (lambda m: m["screening"]["view"].update(size_px=17), "cannot be run"),
        (
            lambda m: m.update(threshold=0.5, confirming={"stage": m["screening"], "above": 0.6}),
            "unconfirmed",
        ),
    ],
)
def test_a_wrong_manifest_is_refused_by_name(bundle, change, message):
    edit(bundle, change)
    assert message in refusal(bundle)


@pytest.mark.parametrize(
    "content", [b"", b'{"format_version": 1', b"\xff\xfe", pytest.param(b'{"a":' + b"[" * 100_000, id="deep")]
)
def test_a_manifest_that_is_not_json_is_damaged(bundle, content):
    (bundle / "model.json").write_bytes(content)
    assert "model.json is damaged" in refusal(bundle)


@pytest.mark.parametrize("name", sorted(path.name for path in DEFAULT_BUNDLE.iterdir() if path.suffix == ".tflite"))
def test_one_changed_bit_or_a_missing_network_is_refused(bundle, name):
    content = bytearray((bundle / name).read_bytes())
    content[len(content) // 2] ^= 1
    (bundle / name).write_bytes(content)
    assert f"{name} is damaged" in refusal(bundle)
    (bundle / name).unlink()
    assert "No such file" in refusal(bundle)


def test_a_file_with_the_right_hash_that_is_no_network_is_refused(bundle):
    (bundle / "screening.tflite").write_bytes(junk := b"junk" * 9)
    edit(bundle, lambda manifest: manifest["screening"].update(sha256=hashlib.sha256(junk).hexdigest()))
    assert "cannot be run" in refusal(bundle)
