"""SiW, Spoof in the Wild. Its protocols are rules, not lists."""

from collections.abc import Iterator
from pathlib import Path

from livegate.datasets.layouts.layout import ALL, Layout, list_videos, parse_name
from livegate.datasets.samples import Sample

_LABELS = {"1": "live", "2": "print", "3": "replay"}
# Protocol 1 trains on each video's first 60 frames, at 30 a second.
_OPENING_S = 2.0
# 2.N tests on the Nth screen after training on the other three. 3.1 trains on prints, and 3.2 on replays.
_PROTOCOLS = ("1", "2.1", "2.2", "2.3", "2.4", "3.1", "3.2", ALL)


def _takes_attack(protocol: str, label: str, medium: str, testing: bool) -> bool:
    match protocol.split("."):
        case ["2", held_out]:
            return label == "replay" and (medium == held_out) == testing
        case ["3", fold]:
            return (label == ("replay" if fold == "1" else "print")) == testing
    return True


def _read(root: Path, protocol: str) -> Iterator[Sample]:
    for split in ("train", "test"):
        max_s = _OPENING_S if (protocol, split) == ("1", "train") else None
        for path in list_videos(root / split.title()):
            subject, kind, medium = parse_name(r"(\d+)-\d-([1-3])-(\d)-\d", path, "003-1-1-1-1.mov")
            label = _LABELS[kind]
            if label == "live" or _takes_attack(protocol, label, medium, split == "test"):
                yield Sample(path, label, f"siw {subject}", source="siw", split=split, max_s=max_s)


SIW = Layout("SiW", ("T*/live/*/*-?-1-?-?*", "T*/spoof/*"), _PROTOCOLS, _read)
