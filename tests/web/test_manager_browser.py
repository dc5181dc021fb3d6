"""The manager's jobs in a browser, by the words that a manager sees."""

import time
from datetime import date

import cv2
import pytest
from selenium.webdriver.common.by import By

from livegate.access.entries import Entry, Outcome
from livegate.access.members import Newcomer
from livegate.access.store import Enrolled
from tests.access.people import everyone, template
from tests.door.rig import until
from tests.support import PORTRAIT, portrait_frame
from tests.web.office import PASSWORD, Office
from tests.web.stage import serving

MARKUP = "<img src=x onerror=\"document.title='hit'\">"
CONTROL = """
const controls = (document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, label");
return [...controls].findLast((each) => each.checkVisibility() && each.innerText.includes(arguments[0]));
"""


class Manager:
    def __init__(self, browser):
        self.browser = browser

    def press(self, words):
        until(lambda: self.browser.execute_script(CONTROL, words)).click()

    def field(self, name):
        return self.browser.find_elements(By.NAME, name)[-1]

    def fill(self, **values):
        for name, value in values.items():
            self.browser.execute_script("arguments[0].value = arguments[1]", self.field(name), value)

    def sees(self, words, screen=None):
        ready = "return document.readyState === 'complete' && document.body.innerText.includes(arguments[0])"
        until(lambda: self.browser.execute_script(ready, words))
        assert self.browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        if screen:
            self.browser.keep(f"manager-{screen}")

    def signs_in(self):
        self.sees("Manage who may come in", "sign-in")
        self.field("password").send_keys(f"{PASSWORD}\n")
        self.sees("Add a person")


@pytest.mark.usefixtures("cheap_hash")
@pytest.mark.parametrize("size", [(360, 740), (1280, 800)], ids=["phone", "laptop"])
def test_a_manager_does_every_job(browser, size, tmp_path, sface):
    office, manager = Office(tmp_path, sface, "face+badge"), Manager(browser)
    cv2.imwrite(str(tmp_path / "blurred.png"), cv2.GaussianBlur(portrait_frame(), (0, 0), 7))
    browser.resize(*size)
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    with serving(office.app) as server:
        browser.get(server.url)
        manager.signs_in()
        manager.sees("Nobody can come in yet", "empty")

        manager.press("Add a person")
        manager.sees("Three clear photos", "add")
        manager.fill(name="Eileen Collins", badge="18:13398", valid_until="2099-12-31")
        manager.field("photos").send_keys(f"{PORTRAIT}\n{tmp_path / 'blurred.png'}")
        for words in ("Keep a small photo", "Only at certain hours", "Add other hours", "Sat"):
            manager.press(words)
        manager.fill(start="22:00", end="00:00")
        manager.press("Add this person")
        manager.sees("blurred.png: the face is blurred", "refused")
        manager.press("\N{MULTIPLICATION SIGN}")
        manager.press("Add this person")
        manager.sees("Eileen Collins has been added")
        (eileen,) = everyone(office.members)
        assert (eileen.badge, eileen.valid_until) == (1193046, date(2099, 12, 31))
        assert eileen.hours == "mon-fri 08:00-18:00, sat 22:00-24:00"

        manager.press("Add a person")
        manager.sees("Three clear photos")
        manager.fill(name=MARKUP)
        manager.press("Use the door's camera")
        manager.sees("Waiting", "waiting")
        photo = cv2.imencode(".jpg", portrait_frame()[:, 80:560])[1].tobytes()
        office.answers["take_newcomer"] = Newcomer([Enrolled(template("other"), photo)] * 2, 42)
        manager.sees("Is this the right person?", "camera")
        manager.press("Yes, use this face")
        # The session ends while the form is open.
        browser.delete_all_cookies()
        manager.press("Add this person")
        manager.sees("Nothing here is lost")
        form_tab = browser.current_window_handle
        browser.switch_to.new_window("tab")
        browser.get(f"{server.url}sign-in")
        manager.field("password").send_keys(f"{PASSWORD}\n")
        manager.sees("Add a person")
        browser.close()
        browser.switch_to.window(form_tab)
        manager.press("Add this person")
        manager.sees(f"{MARKUP} has been added")
        assert (everyone(office.members)[0].badge, browser.title) == (42, "People · front")

        manager.press(MARKUP)
        manager.press("Suspend")
        manager.sees("is suspended", "people")
        assert [member.suspended for member in everyone(office.members)] == [True, False]
        manager.press("Eileen Collins")
        manager.sees("The door knows their face", "edit")
        manager.fill(name="Eileen M. Collins")
        manager.press("Save changes")
        manager.sees("are saved")
        assert everyone(office.members)[1].hours == eileen.hours

        now_s = int(time.time())
        office.entries.add(
            Entry(now_s - 90_000, "Eileen M. Collins", Outcome.REFUSED, "outside_hours"),
            Entry(now_s - 900, None, Outcome.REFUSED, "spoof"),
            Entry(now_s - 600, MARKUP, Outcome.REFUSED, "suspended"),
            Entry(now_s - 60, "Eileen M. Collins", Outcome.ENTERED),
            Entry(now_s, None, Outcome.ALERT, "held_open"),
        )
        office.answers |= {"outages": ["camera"], "faults": {"camera": "unplugged"}}
        manager.press("Entries")
        manager.sees("took it for a photo or a screen", "entries")
        assert "Out of service" in browser.text("header")
        manager.field("person").send_keys("eileen\n")
        until(lambda: "person=eileen" in browser.current_url)
        manager.sees("Outside their hours")
        assert "Someone" not in browser.text("main")
        manager.press("Download as CSV")
        assert until(lambda: list(tmp_path.glob("entries-*.csv")))[0].read_text().count("Eileen M. Collins") == 2

        manager.press("People")
        manager.press(MARKUP)
        manager.sees("Let in again")
        browser.find_element(By.ID, "ask-remove").click()
        manager.sees("cannot be undone", "remove")
        manager.press("Remove")
        manager.sees("has been removed")
        assert [member.name for member in everyone(office.members)] == ["Eileen M. Collins"]

        manager.press("Password")
        manager.sees("Change the password", "password")
        manager.fill(current=PASSWORD, new="four unrelated words here", again="four unrelated words here")
        manager.press("Change password")
        manager.sees("The password is changed")
        manager.press("Sign out")
        manager.sees("Manage who may come in")
