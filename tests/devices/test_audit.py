import json
from pathlib import Path

import pytest

from livegate.devices.audit import append_event
from livegate.devices.settings import AuditConfig
from livegate.door.events import Fault, Part, Stopped
from livegate.errors import DeviceError


def test_the_log_rotates_and_keeps_the_newest_events_in_order(tmp_path):
    config = AuditConfig(path=tmp_path / "logs/audit.jsonl", max_mb=0.001, keep=2)
    for sequence in range(60):
        append_event(config, Stopped(sequence=sequence))
    files = sorted(config.path.parent.iterdir(), reverse=True)
    assert [file.name for file in files] == ["audit.jsonl.2", "audit.jsonl.1", "audit.jsonl"]
    assert all(file.stat().st_size <= 1000 and not file.stat().st_mode & 0o007 for file in files)
    kept = [json.loads(line)["sequence"] for file in files for line in file.read_text().splitlines()]
    assert kept == list(range(kept[0], 60))


def test_a_lower_keep_deletes_the_older_files_and_nothing_else(tmp_path):
    for suffix in ("1", "2", "5", "2.gz", "2026"):
        (tmp_path / f"audit[a].{suffix}").touch()
    append_event(AuditConfig(path=tmp_path / "audit[a]", keep=1), Stopped())
    assert {path.name.removeprefix("audit[a]") for path in tmp_path.iterdir()} == {"", ".1", ".2.gz", ".2026"}


def test_neither_a_torn_line_nor_a_line_break_in_a_text_spoils_an_event(tmp_path):
    path = tmp_path / "audit.jsonl"
    path.write_text('{"event": "atte')
    append_event(AuditConfig(path=path), Fault(Part.HOOK, 'a\n{"event": "attempt"}'))
    _torn, whole = path.read_text().splitlines()
    assert json.loads(whole)["detail"] == 'a\n{"event": "attempt"}'


def test_a_full_disk_is_named():
    with pytest.raises(DeviceError, match="/dev/full: No space left"):
        append_event(AuditConfig(path=Path("/dev/full")), Stopped())
