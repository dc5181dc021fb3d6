"""The list of its files that a training run keeps, so that it is later measured only on those it has not seen."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from livegate.datasets.samples import Sample
from livegate.errors import DataError

FORMAT_VERSION = 1
FILE_NAME = "samples.jsonl"


def is_run(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def write_run_samples(run_folder: Path, splits: Mapping[str, Sequence[Sample]]) -> None:
    part = run_folder / "samples.part"
    with part.open("w") as file:
        print(json.dumps({"format_version": FORMAT_VERSION}), file=file)
        for split, samples in splits.items():
            for own in samples:
                described = own.label, own.subject, own.clip, own.source, own.kind, split, own.official, own.max_s
                print(json.dumps([str(own.path), own.path.stat().st_size, *described]), file=file)
    part.replace(run_folder / FILE_NAME)


def read_run_samples(run_folder: Path) -> Iterator[tuple[Sample, int]]:
    """Each sample with the split that the run gave it, and the size in bytes that its file had."""
    path = run_folder / FILE_NAME
    try:
        with path.open() as file:
            if json.loads(file.readline())["format_version"] > FORMAT_VERSION:
                raise DataError(f"{path} is from a newer livegate: upgrade livegate")
            for name, size_bytes, *described in map(json.loads, file):
                yield Sample(Path(name), *described), size_bytes
    except DataError:
        raise
    except FileNotFoundError as error:
        raise DataError(f"{run_folder} is from before runs listed their files: give the data with --data") from error
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(f"{path} is damaged: run the same `livegate train` command to write it again") from error
