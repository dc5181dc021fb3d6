"""The running door: start, the loop over a camera or a recording, and stop."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livegate.access.settings import MqttAuthoriserConfig
from livegate.devices.camera import Camera
from livegate.devices.marker import running_marker
from livegate.devices.recording import read_recording
from livegate.devices.settings import SimulatedRelayConfig
from livegate.devices.sources import CameraSource, orient
from livegate.devices.systemd import Watchdog, notify
from livegate.devices.worker import describe_failure
from livegate.door.events import Event, Fault, Part, Reason, Started, Stopped
from livegate.errors import ConfigError, DoorFailedError, ImageError
from livegate.service.config import Config
from livegate.service.confirmer import Confirmer
from livegate.service.loop import Loop
from livegate.service.wiring import Wiring
from livegate.vision.checker import Checker
from livegate.vision.pixels import Pixels

if TYPE_CHECKING:
    from livegate.web.process import Pages
    from livegate.web.view import DoorView

_POLL_S = 0.1
_CONNECT_S = 5.0
# Seldom, because a still scene in a compressed stream also looks frozen, and reopening is a moment of blindness.
REOPEN_FROZEN_S = 60.0

Rounds = Iterator[list[Event]]


class Service:
    """Runs one door from its configuration. `folder` is the configuration file's, where hooks may lie."""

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
        self.wiring = Wiring(config, folder, is_recording=isinstance(source, Path))
        self._watchdog = Watchdog()
        self._view: DoorView | None = None
        self.pages: Pages | None = None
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
            loop, rounds = self._replay(checker, source) if isinstance(source, Path) else self._watch(checker, source)
            wiring.on_recorded = loop.post
            urls = self._serve_pages(checker)
            # A terminal or a pipe that nobody reads must not stop a real door.
            wiring.sinks.append(show) if isinstance(source, Path) else wiring.add_slow_sink(Part.CONSOLE, show)
            marker = config.state_dir and running_marker(config.state_dir / f"{config.name}.running", wiring.health)
            started = Started(
                source=str(source) if isinstance(source, Path) else source.name,
                model=checker.manifest.name,
                relay=config.relay.kind if config.relay else None,
                authoriser=config.authoriser.kind if config.authoriser else None,
                unclean_restart=stack.enter_context(marker) if marker else False,
                accelerator=checker.accelerator,
                kiosk=urls.get("kiosk"),
                manager=urls.get("manager"),
            )
            wiring.emit([loop.stamp(started)])
            notify("READY=1")
            self._turn(loop, checker, rounds)

    def _turn(self, loop: Loop, checker: Checker, rounds: Rounds) -> None:
        wiring = self.wiring
        last_words: list[Event] = [Stopped()]
        try:
            while not self._stopping and (events := next(rounds, None)) is not None:
                wiring.emit(events)
                if self._view:
                    self._view.follow(events, loop.status)
                if checker.accelerator_problem:
                    loop.health.fail(Part.ACCELERATOR, checker.accelerator_problem)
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
            wiring.emit(loop.interrupt(Reason.ENDED) + [loop.stamp(event) for event in last_words])

    def _serve_pages(self, checker: Checker) -> dict[str, str]:
        """Gives the address of each page that is on, by the name of its section."""
        config, wiring = self._config, self.wiring
        if not (config.kiosk or config.manager):
            return {}
        from livegate.web.outages import Outages
        from livegate.web.process import Pages
        from livegate.web.view import DoorView

        broker = wiring.broker if isinstance(config.authoriser, MqttAuthoriserConfig) else None
        outages = Outages(
            wiring.health,
            config.authoriser,
            needs_audit=wiring.record_first,
            lacks_broker=lambda: bool(broker and not broker.await_connection(0)),
        )
        pulse_s = config.relay.pulse_s if config.relay else 0.0
        self._view = DoorView(
            config.authoriser, wiring.health, checker, outages, pulse_s=pulse_s, members=wiring.members
        )
        self.pages = Pages(config.name, config.kiosk, config.manager, config.members, self._view, wiring.health)
        return wiring.adopt(self.pages).urls

    def _new_loop(self, checker: Checker, **timing: Any) -> Loop:
        wiring = self.wiring
        return Loop(
            checker,
            policy=wiring.policy,
            authoriser=wiring.authoriser,
            relay=wiring.relay,
            sensors=wiring.sensors,
            opening=wiring.opening,
            health=wiring.health,
            record_first=wiring.record_first,
            **timing,
        )

    def _replay(self, checker: Checker, path: Path) -> tuple[Loop, Rounds]:
        frames = read_recording(path, self._config.camera.fps)
        # A file that cannot be read is refused before anything is announced.
        frames = chain([next(frames)], frames)
        if self.wiring.broker:
            # A short recording would be over before the connection was made.
            self.wiring.broker.await_connection(_CONNECT_S)
        loop = self._new_loop(checker)
        return loop, self._replay_rounds(loop, frames)

    def _replay_rounds(self, loop: Loop, frames: Iterator[tuple[float, Pixels]]) -> Rounds:
        started_s = time.monotonic()
        for time_s, frame_bgr in frames:
            # At its own pace if there is a page, or there would be nothing to watch.
            while self._view and (early_s := started_s + time_s - time.monotonic()) > 0:
                time.sleep(min(early_s, _POLL_S))
                yield []
            yield loop.see(time_s, orient(self._config.camera, frame_bgr))

    def _watch(self, checker: Checker, source: CameraSource) -> tuple[Loop, Rounds]:
        camera = self.wiring.adopt(Camera(source.open))
        confirmer = self.wiring.adopt(Confirmer(camera.wake, self.wiring.health))
        loop = self._new_loop(checker, clock=time.monotonic, start_job=confirmer.submit)
        return loop, self._watch_rounds(loop, camera, source)

    def _watch_rounds(self, loop: Loop, camera: Camera, source: CameraSource) -> Rounds:
        reopened_s = 0.0
        while True:
            frame = camera.take(_POLL_S)
            if self._stopping:
                return
            if frame:
                time_s, frame_bgr = frame
                yield loop.see(time_s, orient(self._config.camera, frame_bgr))
                if source.meter and (examined := loop.status.examined):
                    visitors = [each.face for each in examined.seen.sightings if each.screened]
                    source.meter.see(examined.seen.frame_s, examined.frame_bgr, visitors)
                if min(loop.feed.frozen_s, time_s - reopened_s) > REOPEN_FROZEN_S:
                    reopened_s = time_s
                    camera.reopen()
            elif problem := camera.problem():
                loop.health.fail(Part.CAMERA, problem)
                yield loop.interrupt(Reason.CAMERA_FAULT) + loop.tick()
            else:
                yield loop.tick()
