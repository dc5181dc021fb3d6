"""Checking many image files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from livegate.errors import ImageError
from livegate.files import walk_files
from livegate.parallel import core_count, map_in_order, one_per_thread
from livegate.vision.annotate import save_annotated
from livegate.vision.checker import Checker
from livegate.vision.images import IMAGE_SUFFIXES, read_image, read_reduced
from livegate.vision.result import Result, Verdict

# A smaller face, or none, in a JPEG that was decoded at a reduced size is looked for again at full size.
_ENOUGH_FACE_PX = 128


def list_images(paths: Sequence[Path], skip_folder: Path | None = None) -> list[Path]:
    """Named files as they are, and the images below named folders, less those in a `skip_folder` inside one."""
    files = []
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a long name or a closed folder)
            files.append(path)
            continue
        found = walk_files(path, IMAGE_SUFFIXES)
        if skip_folder and path.resolve() in skip_folder.resolve().parents:
            skipped = path / skip_folder.resolve().relative_to(path.resolve())
            found = (file for file in found if not file.is_relative_to(skipped))
        files.extend(found)
    return files


def check_files(files: Sequence[Path], model: Path | None, annotate_folder: Path | None = None) -> Iterator[Result]:
    """One result a file, in order. A file that cannot be read gives an `error` result."""
    # With fewer files than cores, the spare cores help with each file.
    checker = one_per_thread(lambda: Checker(model, threads=max(1, core_count() // max(1, len(files)))))
    if annotate_folder:
        annotate_folder.mkdir(parents=True, exist_ok=True)

    def check_file(path: Path) -> Result:
        try:
            image_bgr, reduction = read_reduced(path)
            result = checker().check(image_bgr)
            if reduction > 1 and (result.box is None or result.box[2] < _ENOUGH_FACE_PX):
                image_bgr, reduction = read_image(path), 1
                result = checker().check(image_bgr)
        except ImageError as error:
            return Result(Verdict.ERROR, reason=str(error))
        if annotate_folder:
            save_annotated(image_bgr, result, annotate_folder, path.stem)
        if result.box:
            left, top, width, height = (reduction * length for length in result.box)
            return replace(result, box=(left, top, width, height))
        return result

    return map_in_order(check_file, files)
