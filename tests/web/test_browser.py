"""The pages in headless Chromium. LIVEGATE_SCREENSHOTS names a folder for a picture of each state."""

import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver

from livegate.door.events import Part
from livegate.secret import Secret
from livegate.web.server import Server
from livegate.web.settings import KioskConfig, Texts
from tests.devices.servers import program
from tests.door.rig import LIVE, PHOTO, Person, until
from tests.support import portrait_frame
from tests.web.stage import ANYONE, TOKEN, Stage

MARKUP = "<img src=x onerror=\"document.title='hit'\"> &amp; <b>"
LAYOUT = """
const words = document.getElementById("words"), box = words.getBoundingClientRect();
const icons = [...document.querySelectorAll("path")].filter((path) => getComputedStyle(path).display !== "none");
return {
  text: words.innerText.split("\\n").filter(Boolean).join("\\n"),
  icons: icons.map((path) => path.getAttribute("d")),
  heading_px: parseFloat(getComputedStyle(words.firstChild).fontSize),
  fits: words.scrollHeight <= words.clientHeight && words.scrollWidth <= words.clientWidth
    && box.right <= innerWidth && box.bottom <= innerHeight,
};
"""
# The left and right ends of what the canvas holds.
ENDS = """
const copy = new OffscreenCanvas(8, 1).getContext("2d");
copy.drawImage(document.querySelector(arguments[0]), 0, 0, 8, 1);
return [0, 7].map((x) => copy.getImageData(x, 0, 1, 1).data[0]);
"""


class Browser(webdriver.Chrome):
    def resize(self, width_px, height_px):
        self.size = f"{width_px}x{height_px}"
        metrics = {"width": width_px, "height": height_px, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def await_prompt(self, prompt):
        until(lambda: self.execute_script("return document.querySelector('.shown')?.id") == prompt)
        return self.execute_script(LAYOUT)

    def text(self, selector):
        return self.execute_script("return document.querySelector(arguments[0]).innerText", selector)

    def keep(self, name):
        if folder := os.environ.get("LIVEGATE_SCREENSHOTS"):
            self.save_screenshot(Path(folder) / f"{self.size}-{name}.png")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    # The sandbox does not start as root.
    for argument in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"):
        options.add_argument(argument)
    with Browser(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        browser.resize(800, 480)
        yield browser


@pytest.fixture(params=[(800, 480), (1080, 1920)], ids=["800x480", "1080x1920"])
def sized(request, browser):
    browser.resize(*request.param)
    return browser


@contextmanager
def serving(stage, port=0):
    server = Server(KioskConfig(port=port, token=Secret(TOKEN)), stage.page.respond, stage.loop.health)
    try:
        yield server
    finally:
        server.close(30)
    assert Part.KIOSK not in stage.loop.health.faults()


def test_every_prompt_is_large_fits_and_has_its_own_words_and_icon(sized):
    stage, icons = Stage(), set()
    stage.show(0.1, scene_bgr=portrait_frame())
    with serving(stage) as server:
        sized.get_log("browser")
        sized.get(server.url)
        until(lambda: any(sized.execute_script(ENDS, "canvas")))
        for prompt in Texts.__struct_fields__:
            stage.page._prompt = lambda _, prompt=prompt: prompt
            layout = sized.await_prompt(prompt)
            assert (layout["text"], layout["fits"], len(layout["icons"])) == (getattr(Texts(), prompt), True, 1)
            assert layout["heading_px"] >= 40
            icons.update(layout["icons"])
            sized.keep(prompt)
        assert len(icons) == len(Texts.__struct_fields__)
        # A script error, or anything that the security policy blocked, would be here.
        assert [entry for entry in sized.get_log("browser") if server.url in entry["message"]] == []


@pytest.mark.parametrize("text", [MARKUP, "Zutrittsberechtigungsnachweis " * 6 + "!", "أهلاً وسهلاً\nتفضل بالدخول"])
def test_a_replaced_text_stays_text_and_fits(sized, text):
    with serving(Stage(kiosk=KioskConfig(texts=Texts(idle=text)))) as server:
        sized.get(server.url)
        layout = sized.await_prompt("idle")
        assert (layout["text"], layout["fits"], sized.title) == (text, True, "livegate")
        sized.keep(f"replaced-{len(text)}")


def test_a_visit_in_a_mirror_then_a_stop_and_a_restart(browser):
    stage = Stage(kiosk=KioskConfig(texts=Texts(unavailable="Hors service")))
    with serving(stage) as server:
        browser.get(server.url)
        stage.show(1, LIVE)
        browser.await_prompt("badge")
        stage.badge()
        stage.show(0.5, LIVE)
        browser.await_prompt("welcome")
        halves_bgr = np.array([[0, 255]], np.uint8).repeat(64, 0).repeat(64, 1)[..., None].repeat(3, 2)
        stage.page.follow([], stage.loop.status._replace(frame_bgr=halves_bgr))
        until(lambda: browser.execute_script(ENDS, "canvas") == [0, 255])
        transform = browser.execute_script("return getComputedStyle(document.querySelector('canvas')).transform")
        assert transform == "matrix(-1, 0, 0, 1, 0, 0)"
    assert browser.await_prompt("unavailable")["text"] == "Hors service"
    until(lambda: browser.execute_script(ENDS, "canvas") == [0, 0])
    with serving(Stage(), server.server_address[1]):
        browser.await_prompt("idle")


def test_the_installer_signs_in_and_sees_scores_channels_timings_faults_and_attempts(sized):
    stage = Stage(ANYONE)
    with serving(stage) as server:
        sized.get(server.url.replace("//", f"//me:{TOKEN}@") + "installer")
        until(lambda: "Healthy" in sized.text("#health"))
        sized.keep("installer-empty")
        for people in ([Person(size_px=40)], [], [LIVE], [], [PHOTO]):
            stage.show(2, *people)
        stage.loop.health.fail(Part.MQTT, MARKUP)
        until(lambda: sized.text("#faults") == f"mqtt: {MARKUP}" and any(sized.execute_script(ENDS, "#channels")))
        assert [line.split()[-1] for line in sized.text("#attempts").splitlines()] == ["print", "unlocked", "closer"]
        assert (sized.text("#screening b"), sized.text("#confirming b")) == ("✕ 0.050", "✓ 0.900")
        assert "confirming" in sized.text("#stages")
        assert sized.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        sized.keep("installer-fault")
    until(lambda: "No connection" in sized.text("#health"))
    sized.keep("installer-offline")
