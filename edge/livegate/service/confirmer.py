"""The thread on which the confirming network runs, while the loop goes on watching."""

from collections.abc import Callable

from livegate.devices.health import Health
from livegate.devices.worker import Worker
from livegate.door.events import Part
from livegate.door.rules import RULES
from livegate.errors import DeviceError

HUNG_S = 25.0


class Confirmer(Worker[Callable[[], None]]):
    """Calls `wake` after each job, so that its answer need not wait for a frame."""

    def __init__(self, wake: Callable[[], None], health: Health) -> None:
        super().__init__(Part.MODEL, self._confirm, health, capacity=4)
        self._wake = wake

    def check(self) -> None:
        super().check()
        if self.busy_s > HUNG_S:
            raise DeviceError("the confirming network hangs")

    def _confirm(self, job: Callable[[], None]) -> None:
        job()
        self._wake()
        if self.busy_s > RULES.max_confirm_s:
            raise DeviceError(f"confirming takes over {RULES.max_confirm_s:g} s, so no face can pass")
