"""Home Assistant's core with MQTT and automations alone, run by its own Python: FOLDER BROKER_PORT.

Each line of input sets some states, as JSON, and is answered with all of them.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.setup import async_setup_component


async def main(folder, port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    config = json.loads(Path(folder, "configuration.yaml").read_text())
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    # Said to be there and never started, so that nothing listens or looks for a network.
    hass.config.components.update({"http", "file_upload"})
    assert await async_setup_component(hass, "mqtt", config)
    if not hass.config_entries.async_entries("mqtt"):
        entry = config_entries.ConfigEntry(
            domain="mqtt", title="broker", data={"broker": "127.0.0.1", "port": int(port), "protocol": "5"},
            options={}, source="user", unique_id=None, version=2, minor_version=1, discovery_keys={},
            subentries_data=None,
        )  # fmt: skip
        await hass.config_entries.async_add(entry)
    assert await async_setup_component(hass, "automation", config)
    await hass.async_start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        for entity, state in json.loads(line).items():
            hass.states.async_set(entity, state)
        states = {state.entity_id: {**state.attributes, "is": state.state} for state in hass.states.async_all()}
        print(json.dumps(states, default=str), flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    asyncio.run(main(*sys.argv[1:]))
