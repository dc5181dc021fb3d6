"""What the door works with: systemd, the disk, the user's hooks and the broker."""

import os
from collections.abc import Iterator

from livegate.access.settings import HookAuthoriserConfig
from livegate.devices.health import Health
from livegate.doctor.findings import Finding, Status
from livegate.doctor.site import Site
from livegate.door.events import Part
from livegate.errors import DeviceError
from livegate.service.hooks import load_hook

_CONNECT_S = 8.0


def check_service(site: Site) -> Iterator[Finding]:
    service = site.service
    if service.state is None:
        yield Finding(Status.SKIP, "not installed, or systemd is not running")
    elif service.state == "inactive":
        yield Finding(Status.WARN, "stopped, so the door is out of use", "sudo systemctl start livegate")
    elif not service.running:
        yield Finding(Status.FAIL, "starting, or failing over and over", "see why: sudo journalctl -eu livegate")
    elif service.faults:
        mend = "look each part up in docs/door.md, and restart the service after changing the configuration"
        yield Finding(Status.FAIL, f"running with faults: {service.faults}", mend)
    else:
        yield Finding(Status.OK, "running, with no faults")


def check_storage(site: Site) -> Iterator[Finding]:
    config = site.config
    if not (paths := [path for path in (config.state_dir, config.audit and config.audit.path) if path]):
        yield Finding(Status.SKIP, "nothing is stored")
    for path in paths:
        # Missing folders are made at the start.
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if not os.access(nearest, os.W_OK):
            raise DeviceError(f"this user may not write to {nearest}")
        if not os.statvfs(nearest).f_bavail:
            raise DeviceError(f"the disk of {nearest} is full")
        yield Finding(Status.OK, f"{path} can be written")


def check_hooks(site: Site) -> Iterator[Finding]:
    """They are imported, and never called."""
    config = site.config
    hooks = [(name, "hooks.on_event") for name in config.hooks.on_event]
    if isinstance(config.authoriser, HookAuthoriserConfig):
        hooks.append((config.authoriser.function, "authoriser.function"))
    if not hooks:
        yield Finding(Status.SKIP, "none is configured")
    for name, place in hooks:
        load_hook(name, site.config_path and site.config_path.parent, place)
        yield Finding(Status.OK, f"{name} loads")


def check_broker(site: Site) -> Iterator[Finding]:
    if not (config := site.config.mqtt):
        yield Finding(Status.SKIP, "none is configured")
        return
    from livegate.devices.broker import Broker

    health = Health()
    broker = Broker(config, site.config.name, health, probe=True)
    broker.start()
    connected = broker.await_connection(_CONNECT_S)
    broker.close(0)
    if not connected:
        raise DeviceError(health.faults().get(Part.MQTT, f"{config.host} gave no answer in {_CONNECT_S:g} s"))
    yield Finding(Status.OK, f"logged in to {config.host}, {'with' if config.tls else 'without'} TLS")
