"""A run that livegate 0.1.0 wrote: PAD-CNN at 16 px, on `toy_frame` pictures. Its file paths were made relative."""

import shutil
from pathlib import Path

import pytest

from tests.support import invoke, json_lines


@pytest.fixture
def old_run(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("run-0.1.0.tar.xz"), tmp_path)
    return tmp_path / "run"


def test_it_converts_and_tells_new_pictures_apart_in_float_and_in_int8(old_run, toy_data, tmp_path):
    assert invoke("convert", old_run, "--out", tmp_path / "bundle").exit_code == 0
    result = invoke("evaluate", old_run, tmp_path / "bundle", "--data", toy_data, "--json", "--out", tmp_path / "out")
    rows = json_lines(result.stdout)
    assert [(row["precision"], row["frames"]["figures"]["acer"]) for row in rows] == [("float", 0), ("int8", 0)]
    assert not any("does not list its files" in note for note in rows[0]["notes"])
