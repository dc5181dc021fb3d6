"""CelebA-Spoof. Labels come from its label files, because some pictures lie in the wrong folder."""

import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from livegate.datasets.layouts.layout import ALL, Layout
from livegate.datasets.samples import Sample
from livegate.errors import DataError

_TYPE, _IS_SPOOF = 40, 43
# Photos, posters, sheets and three kinds of paper cut-out; then three screens. The rest are 3D masks.
_ATTACKS = dict.fromkeys(range(1, 7), "print") | dict.fromkeys(range(7, 10), "replay")
_BY_DEVICE = tuple(f"test_on_{grade}_quality_device" for grade in ("high", "middle", "low"))
_PROTOCOLS = ("intra_test", "protocol1", *_BY_DEVICE, ALL)


def _read(root: Path, protocol: str) -> Iterator[Sample]:
    name = "intra_test" if protocol == ALL else protocol
    if not (folder := next((root / "metas").glob(f"**/{name}"), None)):
        raise DataError(f"there is no folder {name} in {root / 'metas'}")
    for split in ("train", "test"):
        yield from _listed(root, folder / f"{split}_label.json", split)


def _listed(root: Path, labels: Path, split: str) -> Iterator[Sample]:
    decode_fields = msgspec.json.Decoder(list[int]).decode
    try:
        # Left raw, because half a million lists of 44 numbers would take 200 MB.
        for name, raw in msgspec.json.decode(labels.read_bytes(), type=dict[str, msgspec.Raw]).items():
            fields, path = decode_fields(raw), root / name
            if len(fields) <= _IS_SPOOF:
                raise ValueError(f"{name} has {len(fields)} numbers, not {_IS_SPOOF + 1}")
            if not path.is_file():
                raise ValueError(f"there is no file {path}")
            label = _ATTACKS.get(fields[_TYPE], "spoof") if fields[_IS_SPOOF] else "live"
            yield Sample(path, label, sys.intern(f"celeba-spoof {path.parts[-3]}"), source="celeba-spoof", split=split)
    except (ValueError, msgspec.DecodeError) as error:
        raise DataError(f"{labels}: {error}") from error


CELEBA_SPOOF = Layout("CelebA-Spoof", ("metas/*", "Data/*"), _PROTOCOLS, _read)
