"""`livegate run`."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livegate.cli.door_options import config_option, find_source, fps_option, load_config, source_option
from livegate.cli.options import json_option, model_option
from livegate.errors import DoorFailedError

if TYPE_CHECKING:
    from livegate.devices.sources import CameraSource
    from livegate.service.config import Config


@contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Python's default for these would skip the relock."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda *_: stop()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@click.command()
@config_option
@source_option
@fps_option
@click.option("--kiosk", is_flag=True, help="Serve the kiosk page, at http://127.0.0.1:8080/ unless configured.")
@model_option
@json_option
def run(
    config_path: Path | None, source: str | None, fps: float | None, kiosk: bool, model: Path | None, as_json: bool
) -> None:
    """Watch a camera or replay a recording, and give one verdict for each attempt.

    Options override the configuration; without one, verdicts are only reported. Exits 0 at the end of a recording or
    when stopped, 1 on a fault that needs a restart, and 2 if the configuration, the source or a pin cannot be used.
    """
    from msgspec.structs import replace

    from livegate.web.settings import KioskConfig

    config = load_config(config_path, source, fps, model)
    if kiosk and not config.kiosk:
        config = replace(config, kiosk=KioskConfig())
    run_door(config, config_path, find_source(config, config_path, source), as_json=as_json)


def run_door(
    config: "Config",
    config_path: Path | None,
    parsed: "CameraSource | Path",
    *,
    as_json: bool,
    narrate: Callable[..., None] | None = None,
) -> None:
    """Until it is stopped, and then exit. `narrate` prints an event in place of the usual line."""
    from livegate.calibration.file import door_threshold
    from livegate.door.events import Part
    from livegate.parallel import door_thread_count
    from livegate.service.console import print_event, print_json
    from livegate.service.running import Service
    from livegate.vision.checker import Checker

    fitted = door_threshold(config.model, config.camera, config_path)
    service = Service(config, parsed, config_path.parent if config_path else None)
    if fitted.problem:
        service.wiring.health.fail(Part.CALIBRATION, fitted.problem)
    checker = Checker(
        config.model,
        threads=door_thread_count(),
        threshold=fitted.threshold,
        accelerator=config.accelerator,
        cpu_fallback=config.cpu_fallback,
    )

    show = partial(print_json if as_json else narrate or print_event, file=sys.stdout)
    status = 0
    # What a hook prints must not get among the events.
    with redirect_stdout(sys.stderr), _on_signals(service.stop):
        try:
            service.run(checker, show)
        except DoorFailedError as error:
            click.echo(f"Error: {error}", err=True)
            status = 1
    if service.wiring.stuck and not isinstance(parsed, Path):
        # Python's own exit would wait for the stuck driver: picamera2 closes the camera in an atexit handler.
        os._exit(status)
    raise SystemExit(status)
