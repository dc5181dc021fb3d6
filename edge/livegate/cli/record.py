"""`livegate record`."""

import shlex
from pathlib import Path

import click

from livegate.cli.door_options import config_option, find_source, fps_option, load_config, source_option
from livegate.cli.options import folder_type, model_option
from livegate.errors import DataError

_LABELS = ("live", "print", "replay")


@click.command()
@config_option
@source_option
@fps_option
@click.option("--out", required=True, type=folder_type, help="The folder of recordings. Clips are only ever added.")
@click.option("--person", default="installer", show_default=True, help="Whose face is shown, live or in the picture.")
@click.option(
    "--label",
    "labels",
    multiple=True,
    type=click.Choice(_LABELS, case_sensitive=False),
    help="What to record. May be repeated.  [default: all three]",
)
@click.option("--count", default=30, show_default=True, type=click.IntRange(1, 1000), help="Presentations of each.")
@model_option
def record(
    config_path: Path | None,
    source: str | None,
    fps: float | None,
    out: Path,
    person: str,
    labels: tuple[str, ...],
    count: int,
    model: Path | None,
) -> None:
    """Record live faces, prints and screens at this door, for `calibrate` and `train`.

    Each presentation becomes one clip. Ctrl-C stops, and keeps the clips so far. The relay is never used.
    """
    from livegate.calibration.camera import identify_camera
    from livegate.devices.frames import open_frames
    from livegate.printable import printable
    from livegate.record.guide import Guide
    from livegate.record.store import Store
    from livegate.vision.checker import Checker

    config = load_config(config_path, source, fps, model)
    found = find_source(config, config_path, source)
    if isinstance(found, Path) and len(labels) != 1:
        raise DataError(f"say what {found} shows, with one --label: {', '.join(_LABELS)}")
    door = load_config(config_path, None, fps, model).camera
    # As `calibrate` takes any other footage to be from the configured camera.
    camera = identify_camera(door if isinstance(found, Path) and door.source else config.camera)
    meter = None if isinstance(found, Path) else found.meter
    guide = Guide(Checker(config.model), Store(out, person, camera), count, meter)
    with open_frames(found, config.camera) as frames:
        try:
            guide.record(list(dict.fromkeys(labels or _LABELS)), frames, at_camera=not isinstance(found, Path))
        except (KeyboardInterrupt, click.Abort):
            click.echo("\nStopped.")
    if not guide.saved:
        raise DataError("nothing was recorded: a clip needs one face that can be judged, moving, for a second")
    click.echo(f"Saved {', '.join(f'{saved} {label}' for label, saved in guide.saved.items())}.")
    command = shlex.join(["livegate", "calibrate", "--config", str(config_path or "FILE"), "--data", str(out)])
    if isinstance(found, Path) and door.source:
        click.echo(printable(f"They count as clips from {camera}. Use them only if that camera filmed them."))
    elif isinstance(found, Path):
        click.echo("To calibrate a camera with this footage, record it with a --config that names that camera.")
    elif not (door.source and camera.matches(identify_camera(door))):
        click.echo(printable(f"They are from {camera}, so first make that the `source` in the door's configuration."))
    click.echo(printable(f"Next: {command}"))
