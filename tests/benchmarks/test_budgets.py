"""The cases of `livegate bench`, against its budgets."""

import cv2
import pytest

from livegate.bench import budgets
from livegate.bench.budgets import BUDGETS, breaches
from livegate.bench.cases import CASES, Bench
from livegate.bench.footage import recorded
from livegate.bench.timing import Timing, measure
from livegate.errors import ImageError
from livegate.service.attention import Attention
from livegate.vision.bundle import DEFAULT_BUNDLE
from livegate.vision.colour import tables
from tests.support import invoke, is_one_partition, json_lines


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(None, tmp_path_factory.mktemp("bench"))


def quickest(bench, name, duration_s):
    """Of three measurements. A neighbour on the same host can only add time."""
    return min((measure(bench, name, duration_s) for _ in range(3)), key=lambda timing: timing.units)


@pytest.mark.parametrize("name", CASES)
def test_a_case_keeps_its_budget(benchmark, bench, name):
    timing = quickest(bench, name, 0.15)
    benchmark.extra_info["units"] = timing.units
    steps = CASES[name](bench)
    benchmark.pedantic(lambda: steps.pop(0)(), rounds=len(steps))
    assert breaches([timing]) == []


def test_real_frames_keep_the_budgets(open_data, tmp_path):
    bench = Bench(None, tmp_path, recorded(open_data / "clips/live", 30))
    assert breaches(quickest(bench, name, 0) for name in ("frame", "frame_1080p", "attempt")) == []


def test_a_1080p_frame_costs_at_most_half_as_much_again(bench):
    assert quickest(bench, "frame_1080p", 0.5).units <= 1.5 * quickest(bench, "frame", 0.5).units


def test_a_planted_slowdown_fails_the_check(monkeypatch):
    monkeypatch.setattr(budgets, "is_pi", lambda: False)
    assert invoke("bench", "idle", "--check", "--seconds", 0).exit_code == 0
    monkeypatch.setattr(Attention, "wants", lambda *_: True)
    result = invoke("bench", "idle", "--check", "--json", "--seconds", 0)
    (line,) = json_lines(result.stdout)
    assert list(line) == ["name", "median_ms", "mean_ms", "p99_ms", "units", "memory_mb"]
    assert (result.exit_code, f"idle takes {line['units']:g} units" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("board", "breach"),
    [
        ("Raspberry Pi 4 Model B Rev 1.4\0", "frame takes 34 ms"),
        ("Raspberry Pi 5 Model B Rev 1.0\0", "frame takes 34 ms"),
        ("Pine64 RockPro64\0", "frame takes 9 units"),
    ],
)
def test_a_pi_is_held_to_milliseconds(monkeypatch, tmp_path, board, breach):
    monkeypatch.setattr(budgets, "BOARD_MODEL", tmp_path / "model")
    (tmp_path / "model").write_text(board)
    assert [found.partition(",")[0] for found in breaches([Timing("frame", 1, 34, 50, 9, 0)])] == [breach]


@pytest.mark.parametrize(
    ("flags", "name", "units"),
    [
        ("avx2 avx512_vnni", "close_up", 11),
        ("fp asimddp", "verdict", 44),
        ("avx2", "close_up", 37),
        ("avx2", "verdict", 84),
    ],
)
def test_twice_the_usual_cost_fails_on_any_processor(monkeypatch, tmp_path, flags, name, units):
    monkeypatch.setattr(budgets, "is_pi", lambda: False)
    monkeypatch.setattr(budgets, "CPU_INFO", tmp_path / "cpuinfo")
    (tmp_path / "cpuinfo").write_text(f"flags : {flags}\n")
    timings = [Timing(name, 1, 1, 1, passes * units, 0) for passes in (1, 2)]
    assert [len(breaches([timing])) for timing in timings] == [0, 1]


def test_every_case_has_a_budget():
    assert list(BUDGETS) == list(CASES)


def test_footage_with_no_face_or_an_unknown_case_is_refused(tmp_path, frame_bgr):
    cv2.imwrite(str(tmp_path / "0.png"), frame_bgr * 0)
    for arguments, message in ((["--source", tmp_path], "0 of the first 1 frames"), (["fram"], "no case 'fram'")):
        result = invoke("bench", *arguments)
        assert (result.exit_code, message in result.stderr) == (2, True)


def test_footage_too_short_for_a_verdict_is_not_timed_as_one(bench, tmp_path):
    with pytest.raises(ImageError, match="brings no verdict"):
        measure(Bench(None, tmp_path, bench.footage[:4]), "verdict", 0)


@pytest.mark.parametrize("file", ["screening.tflite", "confirming.tflite"])
def test_a_default_network_is_one_xnnpack_partition(file):
    assert is_one_partition((DEFAULT_BUNDLE / file).read_bytes())


def test_the_hscbb_tables_take_at_most_4_mb():
    assert sum(table.nbytes for table in tables()) <= 4_000_000
