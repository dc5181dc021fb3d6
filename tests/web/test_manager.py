import http.client
import io
import json
import re
import ssl
import time
import unicodedata
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from livegate.access import members as members_module
from livegate.access.entries import Entry, Outcome, Search
from livegate.access.members import Newcomer
from livegate.access.rights import parse_hours
from livegate.access.store import Enrolled
from livegate.cli import main
from livegate.errors import ConfigError
from livegate.service.config_file import read_config
from livegate.web.manager import sign_in
from livegate.web.manager.hours import Row, from_rows, to_rows
from tests.access.people import ScriptedRecogniser, add, everyone, template
from tests.door.rig import LIVE, Person, until
from tests.service.running import SIMULATED, running, write_config
from tests.support import PORTRAIT, invoke
from tests.web.office import FORM, PASSWORD, Office, csrf_token_in

MEMBERS = '[authoriser]\nkind = "members"\nstore = "members.db"\n'


@pytest.fixture
def office(tmp_path, cheap_hash):
    return Office(tmp_path)


def routes(office):
    rules = [rule for rule in office.app.url_map.iter_rules() if rule.endpoint not in ("static", "sign_in")]
    paths = [(re.sub("<any.*>", "suspend", re.sub("<int.*?>", "1", rule.rule)), rule.methods) for rule in rules]
    return [(path, method) for path, methods in paths for method in methods & {"GET", "POST"}]


def test_every_path_needs_a_session_and_every_change_its_token(office):
    add(office.members, "Ada")
    stranger, manager, before = office.client(), office.signed_in(), office.members.stamp()
    token = {"X-CSRFToken": csrf_token_in(stranger.get("/sign-in").text)}
    assert len(routes(office)) > 12
    for path, method in routes(office):
        assert stranger.http.open(path, method=method, headers=token, data=FORM).location == "/sign-in"
        if method == "POST":
            assert {manager.http.post(path, headers=each, data=FORM).status_code for each in ({}, token)} == {400}
    assert office.members.stamp() == before
    assert manager.get("/", headers={"Host": "other.example"}).status_code == 403


def test_guessing_is_limited_for_each_address_and_in_all(office, monkeypatch):
    monkeypatch.setattr(sign_in, "_ALL_TRIES", sign_in.parse("7 per hour"))
    guesser = office.client("192.0.2.1")
    assert [guesser.sign_in("wrong").status_code for _ in range(9)] == [403] * 5 + [429] * 4
    assert "Try again in 5 min" in guesser.sign_in().text
    assert office.client("192.0.2.2").sign_in(unicodedata.normalize("NFD", PASSWORD)).status_code == 303
    assert [office.client(f"192.0.2.{host}").sign_in("wrong").status_code for host in (3, 4)] == [403, 429]


def test_a_session_ends_for_good_on_signing_out_a_new_password_or_a_long_rest(office, monkeypatch):
    first, second, third = (office.signed_in() for _ in range(3))
    cookie = first.http.get_cookie("livegate-manager")
    first.post("/sign-out")
    first.http.set_cookie(cookie.key, cookie.value)
    new = {"new": "another password", "again": "another password"}
    assert "not the password" in second.post("/password", current="wrong", **new).json["error"]
    assert "differ" in second.post("/password", current=PASSWORD, **new | {"again": "x"}).json["error"]
    assert "10 to 200" in second.post("/password", current=PASSWORD, new="x", again="x").json["error"]
    assert [client.get("/").status_code for client in (first, second, third)] == [303, 200, 200]
    second.post("/password", current=PASSWORD, **new)
    assert [client.get("/").status_code for client in (second, third)] == [200, 303]
    later_s = time.time() + 8.1 * 3600
    monkeypatch.setattr(time, "time", lambda: later_s)
    assert second.get("/").status_code == 303


def test_with_no_password_nobody_gets_in(office):
    client = office.signed_in()
    office.config.password_path.write_text("")
    assert "no password yet" in client.get("/", follow_redirects=True).text
    assert office.client().sign_in("").status_code == 400


def test_too_large_an_upload_is_refused_unread(office):
    client = office.signed_in()
    for path, size in (("/people/new", 100_000_001), ("/sign-in", 10_001)):
        huge = {"CONTENT_LENGTH": str(size), "CONTENT_TYPE": "multipart/form-data; boundary=x"}
        assert client.http.post(path, environ_overrides=huge).status_code == 413
    assert "up to 20" in client.save(photos={f"{index}.jpg": b"x" for index in range(21)}).json["error"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": " "}, "a name needs"),
        ({"name": "bo"}, "already a member called"),
        ({"badge": "7"}, "already Bo's"),
        ({"badge": "x"}, "a badge is a number"),
        ({"valid_from": "2027-02-01", "valid_until": "2027-01-01"}, "before the first"),
        ({"when": "hours"}, "at least one day"),
        ({"when": "hours", "row": "1", "start": "08:00", "end": "09:00"}, "at least one day"),
        ({"when": "hours", "row": "1", "days-1": "mon", "start": "08:00", "end": "08:00"}, "whole day"),
        ({"ticket": "old"}, "expired"),
        ({"photos": {"a.jpg": b"x"}}, "no face recogniser yet"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(office, fields, cause):
    ada, _ = add(office.members, "Ada"), add(office.members, "Bo", badge=7)
    before = everyone(office.members)
    assert cause in office.signed_in().save(ada, **fields).json["error"]
    assert everyone(office.members) == before


times = st.sampled_from(["00:00", "06:30", "22:00"])
rows = st.builds(Row, st.sets(st.integers(0, 6), min_size=1).map(sorted), times, times)


@given(st.lists(rows.filter(lambda row: row.start != row.end or row.end == "00:00"), min_size=1, max_size=3))
def test_hours_come_back_from_the_form_as_they_went_in(given_rows):
    hours = from_rows(given_rows)
    assert {(day, *row[1:]) for row in to_rows(hours) for day in row.days} == {
        (day, *row[1:]) for row in given_rows for day in row.days
    }
    assert set(parse_hours(from_rows(to_rows(hours)))) == set(parse_hours(hours))


def test_photos_as_phones_save_them_are_read_and_a_poor_one_is_named(tmp_path, sface, cheap_hash):
    office, turned, heic, exif = Office(tmp_path, sface), io.BytesIO(), io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    with Image.open(PORTRAIT) as portrait:
        portrait.rotate(90, expand=True).save(turned, "JPEG", exif=exif, quality=95)
        portrait.save(heic, "HEIF", quality=80, enc_params={"preset": "ultrafast"})
    client, good = office.signed_in(), {"../a.JPG": turned.getvalue(), "IMG_1.HEIC": heic.getvalue()}
    assert "needs their face" in client.save().json["error"]
    assert "cv.pdf: not an image" in client.save(photos={"cv.pdf": b"%PDF"} | good).json["error"]
    assert client.save(photos=good).json == {"next": "/"}
    with office.members.reading() as members:
        assert [picture.photo for picture in members.pictures(1)] == [None, None]


def test_the_face_that_is_saved_is_the_one_that_was_shown(office):
    client, tickets = office.signed_in(), {}
    for who in ("Ada", "a passer-by"):
        office.answers["take_newcomer"] = Newcomer([Enrolled(template(who), b"photo")], None)
        tickets[who] = client.get("/camera").json["ticket"]
    client.save(ticket=tickets["Ada"])
    with office.members.reading() as members:
        ((face, photo),) = members.pictures(1)
    assert (np.array_equal(face, template("Ada")), photo) == (True, None)


@pytest.mark.parametrize("by_command", [False, True])
@pytest.mark.parametrize("erase", [False, True])
def test_entries_follow_a_new_name_and_lose_it_on_removal_only_if_asked(office, tmp_path, erase, by_command):
    ada, client = add(office.members, "Ada Byron", suspended=True), office.signed_in()
    office.entries.add(Entry(int(time.time()), "Ada Byron", Outcome.ENTERED))
    config = "--config", write_config(tmp_path, MEMBERS)
    if by_command:
        invoke("members", "edit", "Ada Byron", "--name", "Ada King", *config)
        invoke("members", "remove", "Ada King", *["--erase-name"] * erase, *config)
    else:
        client.save(ada, name="Ada King")
        assert everyone(office.members)[0].suspended
        client.post(f"/people/{ada}/remove", **{"erase_name": "on"} if erase else {})
    assert [entry.member for entry in office.entries.find(Search(), 9)[0]] == [None if erase else "Ada King"]
    assert (b"ada" in office.config.entries_path.read_bytes().lower(), everyone(office.members)) == (not erase, [])
    assert "no longer a member" in client.get(f"/people/{ada}").text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[manager]", 'needs an .authoriser. with kind = "members"'),
        (f"{MEMBERS}[manager]\nkeep_days = 0", "manager.keep_days"),
        (f'{MEMBERS}[manager]\nkey_file = "a"', "needs `cert_file`"),
        (f'{MEMBERS}[manager]\ncert_file = "door.toml"', "expected unencrypted PEM"),
    ],
)
def test_a_mistake_in_the_section_is_named(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        read_config(write_config(tmp_path, text)).manager.check_certificate()


def test_from_a_new_password_to_a_first_entry_over_tls(tmp_path, sface, monkeypatch):

    monkeypatch.setattr(members_module, "Recogniser", lambda path: ScriptedRecogniser(template("Ada")))
    text = f'{SIMULATED}{MEMBERS}model = "{sface}"\n[manager]\nport = 0\n'
    arguments = ["members", "password", "--config", str(write_config(tmp_path, f'{text}address = "0.0.0.0"'))]
    said = CliRunner().invoke(main, arguments, f"{PASSWORD}\n" * 2).stdout
    assert ("https://" in said, (tmp_path / "members.password").read_text()[:7]) == (True, "scrypt:")
    assert {(tmp_path / name).stat().st_mode & 0o007 for name in ("members.password", "members.tls.key")} == {0}
    with running(tmp_path, f'{text}cert_file = "members.tls.crt"\nkey_file = "members.tls.key"') as door:
        url, trust = (
            urlsplit(door.wait_for("started")["manager"]),
            ssl.create_default_context(cafile=tmp_path / "members.tls.crt"),
        )
        connection = http.client.HTTPSConnection("localhost", url.port, context=trust, timeout=30)
        headers = {"Referer": f"https://localhost:{url.port}/", "Content-Type": "application/x-www-form-urlencoded"}

        def send(path, **fields):
            connection.request("POST" if fields else "GET", path, urlencode(fields), headers)
            response = connection.getresponse()
            if cookie := response.headers["Set-Cookie"]:
                assert {"Secure", "HttpOnly"} <= set(cookie.split("; "))
                headers["Cookie"] = cookie.partition(";")[0]
            return response.read().decode()

        send("/sign-in", password=PASSWORD, csrf_token=csrf_token_in(send("/sign-in")))
        token = json.loads(send("/csrf-token"))["token"]
        send("/camera", csrf_token=token)
        door.checker.people = (LIVE,)
        seen = until(lambda: json.loads(send("/camera")))
        door.wait_for("attempt", reason="unknown_face")
        door.checker.people = ()
        send("/people/new", **FORM, ticket=seen["ticket"], keep_photo="on", csrf_token=token)
        assert door.pulses == 0
        door.checker.people = (Person(x=200, looks="back again"),)
        door.wait_for("attempt", member="Ada", unlocked=True)
        until(lambda: "Came in</span>" in send("/entries?person=ada"))
        assert "The face was not recognised" in send("/entries")
        connection.close()
