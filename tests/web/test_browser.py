"""The visitor's and the installer's pages in a browser."""

import os

import numpy as np
import pytest

from livegate.door.events import Part
from livegate.secret import Secret
from livegate.web.settings import KioskConfig, Texts
from livegate.web.view import Prompt
from tests.door.rig import LIVE, PHOTO, Person, until
from tests.support import portrait_frame
from tests.web.stage import ANYONE, TOKEN, Stage, serving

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


def await_prompt(browser, prompt):
    until(lambda: browser.execute_script("return document.querySelector('.shown')?.id") == prompt)
    return browser.execute_script(LAYOUT)


@pytest.fixture(params=[(800, 480), (1080, 1920)], ids=["800x480", "1080x1920"])
def sized(request, browser):
    browser.resize(*request.param)
    return browser


def test_every_prompt_is_large_fits_and_has_its_own_words_and_icon(sized):
    stage, icons = Stage(), set()
    stage.show(0.1, scene_bgr=portrait_frame())
    with serving(stage.app) as server:
        sized.get_log("browser")
        sized.get(server.url)
        until(lambda: any(sized.execute_script(ENDS, "canvas")))
        # Drawing the picture without a GPU takes most of the time.
        if not os.environ.get("LIVEGATE_SCREENSHOTS"):
            stage.view.preview = lambda: None
        for prompt in Texts.__struct_fields__:
            stage.view.prompt = lambda prompt=prompt: Prompt(prompt)
            layout = await_prompt(sized, prompt)
            assert (layout["text"], layout["fits"], len(layout["icons"])) == (getattr(Texts(), prompt), True, 1)
            assert layout["heading_px"] >= 40
            icons.update(layout["icons"])
            sized.keep(prompt)
        assert len(icons) == len(Texts.__struct_fields__)
        # A script error, or anything that the security policy blocked, would be here.
        assert [entry for entry in sized.get_log("browser") if server.url in entry["message"]] == []


@pytest.mark.parametrize("text", [MARKUP, "Zutrittsberechtigungsnachweis " * 6 + "!", "أهلاً وسهلاً\nتفضل بالدخول"])
def test_a_replaced_text_stays_text_and_fits(sized, text):
    with serving(Stage(kiosk=KioskConfig(texts=Texts(idle=text))).app) as server:
        sized.get(server.url)
        layout = await_prompt(sized, "idle")
        assert (layout["text"], layout["fits"], sized.title) == (text, True, "livegate")
        sized.keep(f"replaced-{len(text)}")


def test_a_visit_in_a_mirror_then_a_stop_and_a_restart(browser):
    stage = Stage(kiosk=KioskConfig(texts=Texts(unavailable="Hors service")))
    with serving(stage.app) as server:
        browser.get(server.url)
        stage.show(1, LIVE)
        await_prompt(browser, "badge")
        stage.badge()
        stage.show(0.5, LIVE)
        await_prompt(browser, "welcome")
        halves_bgr = np.array([[0, 255]], np.uint8).repeat(64, 0).repeat(64, 1)[..., None].repeat(3, 2)
        stage.view.follow([], stage.loop.status._replace(frame_bgr=halves_bgr))
        until(lambda: browser.execute_script(ENDS, "canvas") == [0, 255])
        transform = browser.execute_script("return getComputedStyle(document.querySelector('canvas')).transform")
        assert transform == "matrix(-1, 0, 0, 1, 0, 0)"
    assert await_prompt(browser, "unavailable")["text"] == "Hors service"
    until(lambda: browser.execute_script(ENDS, "canvas") == [0, 0])
    with serving(Stage().app, server.port):
        await_prompt(browser, "idle")


def test_the_installer_signs_in_and_sees_scores_channels_timings_faults_and_attempts(sized):
    stage = Stage(ANYONE)
    with serving(stage.app) as server:
        sized.get(server.url.replace("//", f"//me:{TOKEN}@") + "installer")
        until(lambda: "Healthy" in sized.text("#health"))
        sized.keep("installer-empty")
        for people in ([Person(size_px=40)], [], [LIVE], [], [PHOTO]):
            stage.show(2, *people)
        stage.loop.health.fail(Part.MQTT, MARKUP)
        until(lambda: sized.text("#faults") == f"mqtt: {MARKUP}" and any(sized.execute_script(ENDS, "#channels")))
        rows = sized.text("#attempts").splitlines()
        assert [row.split()[-1] for row in rows] == ["in", "print", "unlocked", "closer"]
        assert "failed screening, which needs 0.200" in rows[1]
        assert (sized.text("#screening b"), sized.text("#confirming b")) == ("✕ 0.050", "✓ 0.900")
        assert "confirming" in sized.text("#stages")
        assert sized.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        sized.keep("installer-fault")
        sized.execute_script("getSelection().selectAllChildren(document.querySelector('#attempts tr:last-child'))")
        stage.show(2)
        stage.show(2, LIVE)
        until(lambda: len(sized.text("#attempts").splitlines()) > len(rows))
        assert "come closer" in sized.execute_script("return getSelection().toString()")
        # A face that screening sends on has not passed.
        assert sized.text("#screening b") == "→ 0.900"
    until(lambda: "No connection" in sized.text("#health"))
    sized.keep("installer-offline")


def test_an_installer_whose_token_has_changed_is_told_to_sign_in_again(browser):
    with serving(Stage().app) as server:
        browser.get(server.url.replace("//", f"//me:{TOKEN}@") + "installer")
        until(lambda: "Healthy" in browser.text("#health"))
    with serving(Stage(kiosk=KioskConfig(token=Secret(TOKEN[::-1]))).app, server.port):
        until(lambda: "sign in again" in browser.text("#faults"))


def test_each_line_has_its_own_direction_and_a_long_word_or_name_stays_readable(browser):
    stage = Stage(
        kiosk=KioskConfig(texts=Texts(idle="أهلاً وسهلاً!\nCome in!\nتفضل", badge="Zutrittsberechtigungsausweis"))
    )
    browser.resize(800, 480)
    with serving(stage.app) as server:
        browser.get(server.url)
        await_prompt(browser, "idle")
        directions = "return [...words.children].map((line) => getComputedStyle(line).direction)"
        assert browser.execute_script(directions) == ["rtl", "ltr", "rtl"]
        browser.keep("directions")
        stage.show(1, LIVE)
        layout = await_prompt(browser, "badge")
        assert (layout["fits"], layout["heading_px"] >= 28) == (True, True)
        browser.keep("long-word")
        stage.view.prompt = lambda: Prompt("welcome", MARKUP)
        layout = await_prompt(browser, "welcome")
        assert (layout["text"], layout["fits"]) == (f"Welcome\n{MARKUP}\nPlease come in", True)
        stage.view.prompt = lambda: Prompt("welcome", "Eileen Collins")
        until(lambda: browser.text("h2") == "Eileen Collins")
        browser.keep("greeting")
