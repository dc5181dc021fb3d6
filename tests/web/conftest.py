"""Headless Chromium. LIVEGATE_SCREENSHOTS names a folder for a picture of each state."""

import os
from pathlib import Path

import pytest
from selenium import webdriver
from werkzeug.security import generate_password_hash

from livegate.web.manager import password
from tests.devices.servers import program


class Browser(webdriver.Chrome):
    def resize(self, width_px, height_px):
        self.size = width_px, height_px
        self._emulate(*self.size)

    def text(self, selector):
        return self.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def keep(self, name):
        if folder := os.environ.get("LIVEGATE_SCREENSHOTS"):
            self._emulate(self.size[0], self.execute_script("return document.documentElement.scrollHeight"))
            self.save_screenshot(Path(folder) / f"{self.size[0]}-{name}.png")
            self._emulate(*self.size)

    def _emulate(self, width_px, height_px):
        metrics = {"width": width_px, "height": height_px, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    # The sandbox does not start as root.
    for argument in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"):
        options.add_argument(argument)
    with Browser(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        browser.resize(800, 480)
        yield browser


@pytest.fixture
def cheap_hash(monkeypatch):
    """The real one takes a tenth of a second, on purpose."""
    monkeypatch.setattr(
        password, "generate_password_hash", lambda text, _: generate_password_hash(text, "pbkdf2:sha256:1")
    )
