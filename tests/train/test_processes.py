import os

import pytest

from livegate_train import processes
from livegate_train.processes import map_numbers


def number_and_process(number):
    return number, os.getpid()


@pytest.mark.parametrize(("count", "elsewhere"), [(0, False), (30, False), (1001, True)])
def test_results_keep_their_order_and_only_a_large_job_starts_processes(monkeypatch, count, elsewhere):
    monkeypatch.setattr(processes, "core_count", lambda: 2)
    made = list(map_numbers(number_and_process, count))
    assert [number for number, _ in made] == list(range(count))
    assert any(process != os.getpid() for _, process in made) == elsewhere
