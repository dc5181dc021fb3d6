"""Idiap's Replay-Attack."""

from collections.abc import Iterator
from pathlib import Path

from livegate.datasets.layouts.layout import ALL, Layout, list_videos, parse_name
from livegate.datasets.samples import Sample

_SPLITS = {"train": "train", "devel": "dev", "test": "test"}
_LIVE = r"client(\d+)_session\d+_webcam_authenticate"
_ATTACK = r"attack_(print|mobile|highdef)_client(\d+)_session\d+_[a-z]+_(photo|video)"
# What an attack is shown on, and what it shows. Every protocol has all the live clips.
_PHOTOS, _VIDEOS = {"mobile photo", "highdef photo"}, {"mobile video", "highdef video"}
_ATTACKS = {
    "grandtest": {"print photo"} | _PHOTOS | _VIDEOS,
    "print": {"print photo"},
    "mobile": {"mobile photo", "mobile video"},
    "highdef": {"highdef photo", "highdef video"},
    "photo": {"print photo"} | _PHOTOS,
    "digitalphoto": _PHOTOS,
    "video": _VIDEOS,
}


def _read(root: Path, protocol: str) -> Iterator[Sample]:
    for folder, split in _SPLITS.items():
        for path in list_videos(root / folder / "real"):
            if "_enroll_" not in path.name:
                (client,) = parse_name(_LIVE, path, "client026_session01_webcam_authenticate_adverse_2.mov")
                yield Sample(path, "live", f"replay-attack {client}", source="replay-attack", split=split)
        for path in list_videos(root / folder / "attack"):
            shown_on, client, shown = parse_name(_ATTACK, path, "attack_print_client001_session01_highdef_photo_…")
            if protocol == ALL or f"{shown_on} {shown}" in _ATTACKS[protocol]:
                label = "print" if shown_on == "print" else "replay"
                yield Sample(path, label, f"replay-attack {client}", source="replay-attack", split=split)


REPLAY_ATTACK = Layout("Replay-Attack", ("*/real/client*", "*/attack/*/attack_*"), (*_ATTACKS, ALL), _read)
