"""The report in headless Chromium."""

import shutil

import cv2

from livegate.vision.bundle import DEFAULT_BUNDLE
from tests.media import toy_frame
from tests.support import invoke

LONG_NAME = "Wolfeschlegelsteinhausenbergerdorff" * 3
TOO_WIDE = "return [...document.querySelectorAll('html, .card, .scroll')].filter(e => e.scrollWidth > e.clientWidth)"


def test_long_names_fit_a_phone_and_a_laptop_with_every_explanation(browser, tmp_path):
    for label in ("live", "print"):
        (folder := tmp_path / "data" / label / LONG_NAME).mkdir(parents=True)
        cv2.imwrite(str(folder / f"{LONG_NAME}.png"), toy_frame("live", 0))
    other = shutil.copytree(DEFAULT_BUNDLE, tmp_path / LONG_NAME)
    invoke("evaluate", "default", other, "--data", tmp_path / "data", "--out", tmp_path / "out")
    browser.get((tmp_path / "out/report.html").as_uri())
    for width_px in (390, 1280):
        browser.resize(width_px, 800)
        assert browser.execute_script(TOO_WIDE) == []
        assert LONG_NAME in browser.text(".people")
        assert "attacks accepted, of the worst type" in browser.text(".figures")
