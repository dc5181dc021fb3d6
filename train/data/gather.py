"""Lay out the openly licensed images of sources.csv and files.csv as a data set that `livegate train` reads.

    python train/data/gather.py CLONES OUT

CLONES holds a git repository named owner+name for each source; a missing one is cloned from GitHub.
"""

import csv
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click
import cv2
import numpy as np

from livegate.parallel import map_in_order
from livegate.vision.images import IMAGE_SUFFIXES, read_image
from livegate.vision.pixels import Pixels
from livegate.vision.video import read_video

Row = dict[str, str]
MANIFEST_COLUMNS = ("path", "label", "kind", "source", "subject", "clip", "split")
# The simulator expects a hand's wrist at the bottom.
TURNS = {"top": cv2.ROTATE_180, "left": cv2.ROTATE_90_COUNTERCLOCKWISE, "right": cv2.ROTATE_90_CLOCKWISE}


def read_list(name: str) -> list[Row]:
    with Path(__file__).with_name(name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def find_or_clone(clones: Path, repo: str) -> Path:
    clone = clones / repo.replace("/", "+")
    if not clone.exists():
        subprocess.run(["git", "clone", "--bare", f"https://github.com/{repo}", clone], check=False)
    for pattern in ("HEAD", ".git/HEAD", "*/HEAD", "*/.git/HEAD"):
        for head in clone.glob(pattern):
            return head.parent
    raise click.ClickException(f"there is no clone of {repo} in {clone}")


def view_panorama(path: Path) -> Iterator[Pixels]:
    """Four level views of an equirectangular HDR image, each 90 degrees wide and with its own exposure."""
    panorama = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert panorama is not None
    height, width = panorama.shape[:2]
    right, down = np.meshgrid(np.arange(-199.5, 200) / 200, np.arange(-149.5, 150) / 200)
    rows = (0.5 + np.arctan2(down, np.hypot(right, 1)) / np.pi) * height
    for quarter in range(4):
        columns = ((quarter + 0.5) / 4 + np.arctan(right) / (2 * np.pi)) * width
        places = columns.astype(np.float32), rows.astype(np.float32)
        light = cv2.remap(panorama, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP).astype(np.float32)
        # Reinhard's tone curve, with a key of 0.2 and white at 3.
        light *= 0.2 / np.exp(np.log(light.mean(axis=2) + 1e-4).mean())
        toned = light * (1 + light / 3**2) / (1 + light)
        yield (255 * toned.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)


def read_frames(git_dir: Path, commit: str, name: str) -> Iterator[Pixels]:
    """A video's frames, a panorama's views, or the one picture of an image file."""
    suffix = Path(name).suffix.lower()
    with tempfile.NamedTemporaryFile(suffix=suffix) as file:
        command = ["git", f"--git-dir={git_dir}", "cat-file", "blob", f"{commit}:{name}"]
        if subprocess.run(command, stdout=file, check=False).returncode:
            raise click.ClickException(f"{git_dir} has no {name} at commit {commit}")
        if suffix in IMAGE_SUFFIXES:
            yield read_image(file.name)
        elif suffix == ".hdr":
            yield from view_panorama(Path(file.name))
        else:
            yield from (frame_bgr for _, frame_bgr in read_video(Path(file.name)))


def straighten(image_bgr: Pixels, row: Row) -> Pixels:
    """Undo the bars, frames or stretch with which some pictures were made to fit, and limit the size."""
    if row["crop"]:
        left, top, width, height = map(int, row["crop"].split())
        image_bgr = image_bgr[top : top + height, left : left + width]
    bars_px = int(row["bars_px"] or 0)
    image_bgr = image_bgr[bars_px : len(image_bgr) - bars_px]
    height, width = image_bgr.shape[:2]
    aspect = float(row["aspect"] or width / height)
    longest = min(max(height, width), int(row["side_px"]))
    size = (longest, round(longest / aspect)) if aspect > 1 else (round(longest * aspect), longest)
    image_bgr = cv2.resize(image_bgr, size, interpolation=cv2.INTER_AREA)
    return cv2.rotate(image_bgr, TURNS[row["wrist"]]) if row["wrist"] in TURNS else image_bgr


def write_pictures(git_dir: Path, rows: list[Row], out: Path) -> None:
    """The rows all name one file, which is read once."""
    commit, name = rows[0]["commit"], rows[0]["file"]
    wanted = [int(row["frame"] or 0) for row in rows]
    frames = enumerate(islice(read_frames(git_dir, commit, name), max(wanted) + 1))
    found = {number: frame_bgr for number, frame_bgr in frames if number in wanted}
    for number, row in zip(wanted, rows, strict=True):
        if number not in found:
            raise click.ClickException(f"{name} in {git_dir} has no frame {number}")
        options = [cv2.IMWRITE_JPEG_QUALITY, int(row["jpeg_quality"])]
        (out / row["source"]).mkdir(parents=True, exist_ok=True)
        (out / row["path"]).write_bytes(cv2.imencode(".jpg", straighten(found[number], row), options)[1].tobytes())


@click.command(help=__doc__)
@click.argument("clones", type=click.Path(file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def gather(clones: Path, out: Path) -> None:
    sources = {row["source"]: row for row in read_list("sources.csv")}
    git_dirs = {row["repo"]: find_or_clone(clones, row["repo"]) for row in sources.values()}
    rows = [sources[row["source"]] | row for row in read_list("files.csv")]
    by_file = defaultdict(list)
    for number, row in enumerate(rows):
        # A source in several repositories is listed once for each, as source/part.
        row["source"] = row["source"].partition("/")[0]
        row["path"] = f"{row['source']}/{number:05}.jpg"
        by_file[row["repo"], row["commit"], row["file"]].append(row)

    list(map_in_order(lambda own: write_pictures(git_dirs[own[0]["repo"]], own, out), by_file.values()))
    with (out / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, MANIFEST_COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    click.echo(f"{len(rows)} images from {len({row['source'] for row in rows})} sources in {out}")


if __name__ == "__main__":
    gather()
