"""The manifest CSV (docs/evaluation.md), as programs and spreadsheets save it."""

import csv
import io
import re
from pathlib import Path
from unicodedata import normalize

from livegate.datasets.samples import KINDS, LABELS, SPLITS, Sample
from livegate.errors import DataError

MAX_MANIFEST_MB = 500
# The header is the first line with a `path` column, and what stands beside that word is the delimiter.
_HEADER = re.compile(r'(?im)^(?:[ "]*path[ "]*([,;\t])|.*?([,;\t])[ "]*path[ "]*(?:[,;\t]|$))')
_COLUMNS = ("path", "label", "subject", "clip", "source", "kind", "split")
_KIND_ALIASES = {"": "frame", "hands": "frame"}


def read_manifest_csv(path: Path) -> list[Sample]:
    if path.stat().st_size > MAX_MANIFEST_MB * 1e6:
        raise DataError(f"{path} is over the limit of {MAX_MANIFEST_MB} MB for a manifest")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise DataError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from error
    header = _HEADER.search(text)
    if not header:
        raise DataError(f"{path} has no header row with the columns `path` and `label`")
    lines_above = text.count("\n", 0, header.start())
    # Strict, or one unclosed quote would swallow every row below it.
    reader = csv.reader(
        io.StringIO(text[header.start() :]), delimiter=header[1] or header[2], skipinitialspace=True, strict=True
    )
    try:
        columns = [name.strip().lower() for name in next(reader)]
        if "label" not in columns:
            raise ValueError("the header has no `label` column")
        if repeated := [name for name in _COLUMNS if columns.count(name) > 1]:
            raise ValueError(f"the header has two `{repeated[0]}` columns")
        rows = ([cell.strip() for cell in row] for row in reader)
        return [_to_sample(columns, row, path.parent) for row in rows if any(row)]
    except (csv.Error, OSError, ValueError) as error:
        raise DataError(f"{path}, row {lines_above + reader.line_num}: {error}") from error


def _to_sample(columns: list[str], cells: list[str], folder: Path) -> Sample:
    if any(cells[len(columns) :]):
        raise ValueError("more cells than the header has columns: put quotes around a cell that holds the separator")
    row = dict(zip(columns, cells, strict=False))
    label, kind, split = (row.get(column, "").lower() for column in ("label", "kind", "split"))
    kind = _KIND_ALIASES.get(kind, kind)
    _require_one_of("kind", kind, KINDS)
    if kind in ("frame", "portrait"):
        _require_one_of("label", label, LABELS)
    if split:
        _require_one_of("split", split, SPLITS)
    # An accent is typed as one character or as two, and that must not make two people of one.
    subject, clip, source = (normalize("NFC", row.get(column, "")) for column in ("subject", "clip", "source"))
    return Sample(_find_file(folder, row.get("path", "")), label, subject, clip, source, kind, split)


def _find_file(folder: Path, written: str) -> Path:
    """Windows writes backslashes, and macOS splits an accent from its letter."""
    name = written.replace("\\", "/")
    for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
        if (folder / spelling).is_file():
            return folder / spelling
    raise ValueError(f"there is no file {written!r} (looked for {folder / name})")


def _require_one_of(column: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"unknown {column} {value!r}: use {', '.join(allowed)}")
