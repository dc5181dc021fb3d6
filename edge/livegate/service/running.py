"""The running door: start, the loop over a camera or a recording, and stop."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from livegate.devices.camera import Camera, Capture
from livegate.devices.marker import running_marker
from livegate.devices.recording import read_recording
from livegate.devices.settings import SimulatedRelayConfig
from livegate.devices.sources import CameraSource, orient
from livegate.devices.systemd import Watchdog, notify
from livegate.devices.worker import describe_failure
from livegate.door.events import Event, Fault, Part, Reason, Started, Stopped
from livegate.errors import ConfigError, DoorFailedError, ImageError
from livegate.service.config import Config
from livegate.service.loop import Door
from livegate.service.wiring import Wiring
from livegate.vision.checker import Checker
from livegate.vision.pixels import Pixels

if TYPE_CHECKING:
    from livegate.web.page import Page

_POLL_S = 0.1
_CONNECT_S = 5.0
_CLOSE_S = 1.0
# A recording runs ahead of slow hooks, which should still hear all of it.
_CLOSE_RECORDING_S = 15.0
# Seldom, because a still scene in a compressed stream also looks frozen, and reopening is a moment of blindness.
REOPEN_FROZEN_S = 60.0


class Service:
    """`folder` is the configuration file's, where hooks may lie."""

    def __init__(self, config: Config, source: CameraSource | Path, folder: Path | None = None) -> None:
        relay = config.relay
        if (
            isinstance(source, Path)
            and relay
            and not (isinstance(relay, SimulatedRelayConfig) or relay.allow_recording)
        ):
            raise ConfigError(
                f"{source} is a recording, and would open the real door. "
                'Use a camera, or [relay] kind = "simulated", or set allow_recording = true there'
            )
        self._config, self._source = config, source
        self.wiring = Wiring(config, folder, _CLOSE_RECORDING_S if isinstance(source, Path) else _CLOSE_S)
        self._watchdog = Watchdog()
        self._page: Page | None = None
        self._stopping = False

    def stop(self) -> None:
        """Safe in a signal handler, and from another thread."""
        self._stopping = True

    def run(self, checker: Checker, show: Callable[[Event], object]) -> None:
        """Until the recording ends or `stop` is called. Raises DoorFailedError if a restart is needed."""
        config, source, wiring = self._config, self._source, self.wiring
        with ExitStack() as stack:
            stack.callback(wiring.close)
            wiring.open()
            door = Door(
                checker,
                clock=None if isinstance(source, Path) else time.monotonic,
                policy=wiring.policy,
                authoriser=wiring.authoriser,
                relay=wiring.relay,
                health=wiring.health,
                require_audit=bool(config.audit and config.audit.required),
            )
            page_url = self._serve_page(door, checker)
            if isinstance(source, Path):
                rounds = self._replay(door, self._open_recording(source))
                wiring.sinks.append(show)
            else:
                rounds = self._watch(door, wiring.adopt(Camera(partial(self._open_camera, source))))
                # A terminal or a pipe that nobody reads must not stop the door.
                wiring.add_slow_sink(Part.CONSOLE, show)
            marker = config.state_dir and running_marker(config.state_dir / f"{config.name}.running", wiring.health)
            started = Started(
                source=str(source) if isinstance(source, Path) else source.name,
                model=checker.manifest.name,
                relay=config.relay.kind if config.relay else None,
                authoriser=config.authoriser.kind if config.authoriser else None,
                unclean_restart=stack.enter_context(marker) if marker else False,
                accelerator=checker.accelerator,
                kiosk=page_url,
            )
            wiring.emit([door.stamp(started)])
            notify("READY=1")
            self._loop(door, checker, rounds)

    def _loop(self, door: Door, checker: Checker, rounds: Iterator[list[Event]]) -> None:
        wiring = self.wiring
        last_words: list[Event] = [Stopped()]
        try:
            while not self._stopping and (events := next(rounds, None)) is not None:
                wiring.emit(events)
                if self._page:
                    self._page.follow(events)
                if checker.accelerator_problem:
                    door.health.fail(Part.ACCELERATOR, checker.accelerator_problem)
                wiring.check()
                self._watchdog.ping()
        except (ImageError, BrokenPipeError):
            raise
        except Exception as error:
            last_words.insert(0, Fault(Part.PROCESS, describe_failure(error)))
            raise DoorFailedError(f"stopped: {describe_failure(error)}") from error
        finally:
            wiring.release_pins()
            notify("STOPPING=1")
            wiring.emit(door.interrupt(Reason.ENDED) + [door.stamp(event) for event in last_words])

    def _serve_page(self, door: Door, checker: Checker) -> str | None:
        """Gives the kiosk page's address, if it is on."""
        if not (kiosk := self._config.kiosk):
            return None
        from livegate.web.page import Page
        from livegate.web.server import Server

        self._page = Page(self._config, kiosk, door, checker)
        return self.wiring.adopt(Server(kiosk, self._page.respond, door.health)).url

    def _open_camera(self, source: CameraSource) -> Capture:
        return self._page.tap(source.open()) if self._page else source.open()

    def _open_recording(self, path: Path) -> Iterator[tuple[float, Pixels]]:
        frames = read_recording(path, self._config.camera.fps)
        # A file that cannot be read is refused before anything is announced.
        first = next(frames)
        if self.wiring.broker:
            # A short recording would be over before the connection was made.
            self.wiring.broker.await_connection(_CONNECT_S)
        return chain([first], frames)

    def _replay(self, door: Door, frames: Iterator[tuple[float, Pixels]]) -> Iterator[list[Event]]:
        started_s = time.monotonic()
        for time_s, frame_bgr in frames:
            if self._page:
                # At its own pace, or there would be nothing to watch.
                while (early_s := started_s + time_s - time.monotonic()) > 0:
                    time.sleep(min(early_s, _POLL_S))
                    yield []
                self._page.show(frame_bgr)
            yield door.see(time_s, orient(self._config.camera, frame_bgr))

    def _watch(self, door: Door, camera: Camera) -> Iterator[list[Event]]:
        reopened_s = 0.0
        while True:
            frame = camera.take(_POLL_S)
            if self._stopping:
                return
            if frame:
                time_s, frame_bgr = frame
                yield door.see(time_s, orient(self._config.camera, frame_bgr))
                if min(door.frozen_s, time_s - reopened_s) > REOPEN_FROZEN_S:
                    reopened_s = time_s
                    camera.reopen()
            elif problem := camera.problem():
                door.health.fail(Part.CAMERA, problem)
                yield door.interrupt(Reason.CAMERA_FAULT) + door.tick()
            else:
                yield door.tick()
