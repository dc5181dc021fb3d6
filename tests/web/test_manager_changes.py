"""Changes that cross: two forms, two people of one name, and an entries' file that fails."""

import time

import pytest

from livegate.access.entries import Entry, Outcome, Search
from livegate.devices.health import Health
from livegate.door.events import Forced
from livegate.service import entry_log
from tests.access.people import add, everyone, template
from tests.door.rig import until
from tests.service.running import write_config
from tests.support import invoke
from tests.web.office import Office


@pytest.fixture
def office(tmp_path, cheap_hash):
    return Office(tmp_path)


def enter(office, *names):
    office.entries.add(*(Entry(int(time.time()), name, Outcome.ENTERED) for name in names))


def names(office, person=""):
    return [entry.member for entry in office.entries.find(Search(person), 99)[0]]


def test_an_old_form_does_not_bring_back_rights(office):
    client, ada = office.signed_in(), add(office.members, "Ada")
    shown = client.shown(ada)
    assert client.save(ada, valid_until="2020-01-01").status_code == 200
    assert "reload" in client.save(ada, name="Ada L", shown=shown).json["error"]
    assert [(member.name, str(member.valid_until)) for member in everyone(office.members)] == [("Ada", "2020-01-01")]


def test_entries_do_not_pass_to_a_newcomer_of_the_same_name(office, tmp_path):
    client = office.signed_in()
    enter(office, "Ann", "Joanna")
    client.post(f"/people/{add(office.members, 'Ann')}/remove")
    newcomer = add(office.members, "Ann", template("another"))
    enter(office, "Ann")
    assert (names(office, '"Ann"'), len(names(office, "ann"))) == (["Ann"], 3)
    client.save(newcomer, name="Bo")
    config = write_config(tmp_path, '[authoriser]\nkind = "members"\nstore = "members.db"')
    assert names(office) == ["Bo", "Joanna", "Ann"]
    assert invoke("members", "remove", "Ann", "--erase-name", "--config", config).exit_code == 0
    assert names(office) == ["Bo", "Joanna", None]


def test_a_removal_holds_and_is_reported_when_the_entries_are_damaged(office):
    client, ada = office.signed_in(), add(office.members, "Ada")
    office.entries.path.write_bytes(b"damaged" * 100)
    assert client.post(f"/people/{ada}/remove").status_code == 303
    assert (everyone(office.members), "could not be updated" in client.get("/").text) == ([], True)


def test_entries_wait_for_a_file_that_fails(office):
    health = Health()
    log = entry_log.EntryLog(office.entries, health)
    office.entries.path.mkdir()
    log.record(Forced(time=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())))
    until(health.faults)
    office.entries.path.rmdir()
    log.check()
    assert (log.close(30), names(office), health.faults()) == (True, [None], {})
