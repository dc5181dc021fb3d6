"""Listing, adding, changing and removing members."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from http import HTTPStatus
from typing import Any

from flask import Flask, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from livegate.access.enrolment import enrol
from livegate.access.entries import EntryStore
from livegate.access.members_settings import MembersConfig
from livegate.access.rights import DAYS, PARSERS, Member
from livegate.access.store import MAX_TEMPLATES, Enrolled, Members, MemberStore
from livegate.errors import DeviceError, MemberError
from livegate.names import search_key
from livegate.web.link import Door
from livegate.web.manager.faces import DoorCamera, Uploads, require_recogniser
from livegate.web.manager.hours import OFFICE_HOURS, Row, from_rows, to_rows
from livegate.web.view import NEWCOMER_WAIT_S

PAGE_SIZE = 50
_PERSON = "/people/<int(max=1000000000000):member_id>"


def _member_in_form() -> Member:
    form, hours = request.form, ""
    if form["when"] != "always":
        rows = [
            Row([day for day, name in enumerate(DAYS) if name in form.getlist(f"days-{row}")], start, end)
            for row, start, end in zip(*map(form.getlist, ("row", "start", "end")), strict=False)
        ]
        hours = from_rows(rows)
    fields: dict[str, Any] = {name: parse(form[name]) for name, parse in PARSERS.items() if form[name].strip()}
    return Member(name=form["name"], hours=hours, **fields).checked()


def _digest(member: Member) -> str:
    """Of all that the form can change."""
    return hashlib.sha256(repr(replace(member, suspended=False)).encode()).hexdigest()


@contextmanager
def _updating_entries() -> Iterator[None]:
    """A change to a member must hold even when the entries cannot follow it."""
    try:
        yield
    except DeviceError as error:
        flash(f"The past entries could not be updated: {error}.")


def _kept_photo(members: Members, member_id: int) -> bytes | None:
    return next((picture.photo for picture in reversed(members.pictures(member_id)) if picture.photo), None)


class People:
    """The pages about members. Photos are read before a change begins, so the door never waits for them."""

    def __init__(self, app: Flask, config: MembersConfig, entries: EntryStore, door: Door) -> None:
        self._config, self._store, self._entries = config, MemberStore(config.store), entries
        self._uploads, self._camera = Uploads(config), DoorCamera(door)
        app.add_url_rule("/", "people", self._list)
        for path in ("/people/new", _PERSON):
            app.add_url_rule(path, "person", self._show)
            app.add_url_rule(path, "save", self._save, methods=["POST"])
        app.add_url_rule(f"{_PERSON}/photo.jpg", "photo", self._photo)
        app.add_url_rule(f"{_PERSON}/<any(suspend, resume):change>", "suspend", self._suspend, methods=["POST"])
        app.add_url_rule(f"{_PERSON}/remove", "remove", self._remove, methods=["POST"])
        app.add_url_rule("/camera", "start_camera", self._start_camera, methods=["POST"])
        app.add_url_rule("/camera", "camera", self._camera.poll)

    def _list(self) -> str:
        words, page = request.args.get("person", ""), max(1, request.args.get("page", 1, int))
        with self._store.reading() as members:
            everyone, key = members.all(), search_key(words)
        found = [pair for pair in everyone.items() if not key or key in search_key(pair[1].name)]
        shown = dict(found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
        with self._store.reading() as members:
            pictured = {member_id for member_id in shown if _kept_photo(members, member_id)}
        return render_template(
            "people.html",
            members=shown,
            pictured=pictured,
            total=len(everyone),
            words=words,
            page=page,
            has_more=len(found) > page * PAGE_SIZE,
            today=date.today(),
            needs_badge=self._config.needs_badge,
        )

    def _show(self, member_id: int | None = None) -> str:
        with self._store.reading() as members:
            member = Member(name="") if member_id is None else members.get(member_id)
            has_photo = member_id is not None and bool(_kept_photo(members, member_id))
        return render_template(
            "person.html",
            member=member,
            member_id=member_id,
            shown=_digest(member),
            has_photo=has_photo,
            rows=to_rows(member.hours) or [OFFICE_HOURS],
            days=DAYS,
            max_photos=MAX_TEMPLATES,
            needs_badge=self._config.needs_badge,
        )

    def _photo(self, member_id: int) -> Response:
        with self._store.reading() as members:
            return Response(_kept_photo(members, member_id) or abort(HTTPStatus.NOT_FOUND), mimetype="image/jpeg")

    def _save(self, member_id: int | None = None) -> ResponseReturnValue:
        member, pictures = _member_in_form(), self._pictures_in_form()
        if member_id is None and not pictures:
            raise MemberError("the door needs their face: choose photos, or use the door's camera")
        with self._store.changing() as members:
            earlier = member if member_id is None else members.get(member_id)
            if member_id is not None and request.form.get("shown") != _digest(earlier):
                # Saving it would bring back rights that have been taken away since.
                raise MemberError(f"{earlier.name} was changed after this page was opened. Please reload it")
            member = replace(member, suspended=earlier.suspended)
            enrol(members, member, pictures, member_id) if pictures else members.save(member, member_id)
        with _updating_entries():
            self._entries.rename(earlier.name, member.name)
        self._camera.forget(request.form.get("ticket", ""))
        flash(f"{member.name} has been added." if member_id is None else f"The changes to {member.name} are saved.")
        return {"next": url_for("people")}

    def _pictures_in_form(self) -> list[Enrolled]:
        keep_photo, ticket = "keep_photo" in request.form, request.form.get("ticket")
        photos = [photo for photo in request.files.getlist("photos") if photo.filename]
        pictures = self._uploads.read(photos, keep_photo=keep_photo) if photos else []
        return pictures + (self._camera.pictures(ticket, keep_photo=keep_photo) if ticket else [])

    def _start_camera(self) -> ResponseReturnValue:
        require_recogniser(self._config)
        self._camera.start()
        return {"wait_s": NEWCOMER_WAIT_S}

    def _suspend(self, member_id: int, change: str) -> ResponseReturnValue:
        with self._store.changing() as members:
            member = replace(members.get(member_id), suspended=change == "suspend")
            members.save(member, member_id)
        flash(f"{member.name} is {'suspended, and cannot come in' if member.suspended else 'no longer suspended'}.")
        return redirect(url_for("people"), HTTPStatus.SEE_OTHER)

    def _remove(self, member_id: int) -> ResponseReturnValue:
        with self._store.changing() as members:
            name = members.get(member_id).name
            members.remove(member_id)
        flash(f"{name} has been removed, and their face is erased.")
        with _updating_entries():
            self._entries.erase_name(name) if "erase_name" in request.form else self._entries.retire(name)
        return redirect(url_for("people"), HTTPStatus.SEE_OTHER)
