"""`python -m livegate.service.outputs CONFIG LIST`: note what deploy/relock must switch off after any stop."""

import sys
from collections.abc import Iterator
from pathlib import Path

from livegate.devices.settings import GpiodRelayConfig, LedRelayConfig
from livegate.errors import ConfigError
from livegate.service.config import Config
from livegate.service.config_file import read_config


def list_outputs(config: Config) -> Iterator[str]:
    relay = config.relay
    if isinstance(relay, LedRelayConfig):
        yield f"led {round(relay.pulse_s * 1000)} {relay.led}"
    if isinstance(relay, GpiodRelayConfig) and relay.chip and not relay.hardware_timer:
        raise ConfigError('relay: the service can relock only the Pi\'s header. Remove `chip`, or use kind = "led"')
    for output in (relay if isinstance(relay, GpiodRelayConfig) else None, config.alarm):
        if output and not output.chip:
            yield f"pin {'dh' if output.active_low else 'dl'} {output.pin}"


if __name__ == "__main__":
    config_path, list_path = map(Path, sys.argv[1:])
    try:
        # A file that is refused leaves the last list: a misspelt `active_low` must not choose a pin's level.
        list_path.write_text("".join(f"{line}\n" for line in list_outputs(read_config(config_path))))
    except ConfigError as error:
        sys.exit(f"Error: {error}")
